from web import Routes

from ledger.core.store import view, views
from ledger.office.wastebin import discard

routes = Routes()


def read(request, book):
    return {
        "payee": request.store.payees.get(request.number("payee"), book=book).id,
        "amount": request.number("amount", low=1),
        "reference": request.text("reference", "", limit=60),
    }


@routes.on("POST", "/books/<int:book>/bills")
def create(request, book):
    return view(request.store.bills.add(book=book, author=request.user, **read(request, book)))


@routes.on("GET", "/books/<int:book>/bills")
def listing(request, book):
    return views(request.store.bills.where(book=book))


@routes.on("PUT", "/books/<int:book>/bills/<int:number>")
def edit(request, book, number):
    table = request.store.bills
    return view(table.update(table.get(number, book=book, state="open"), **read(request, book)))


@routes.on("POST", "/books/<int:book>/bills/<int:number>/split")
def split(request, book, number):
    table = request.store.bills
    bill = table.get(number, book=book, state="open")
    amount = request.number("amount", low=1, high=bill.amount - 1)
    table.update(bill, amount=bill.amount - amount)
    return view(table.add(book=book, author=bill.author, payee=bill.payee, amount=amount))


@routes.on("DELETE", "/books/<int:book>/bills/<int:number>")
def remove(request, book, number):
    discard(request.services, "bills", request.store.bills.get(number, book=book, state="open"))
