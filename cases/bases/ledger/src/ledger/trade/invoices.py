"""Invoices from one book to another."""

from web import Routes

from ledger.core.store import view, views
from ledger.office.wastebin import discard
from ledger.trade.taxes import with_tax

routes = Routes()


def read(request, book):
    net, tax = request.number("net", low=1), request.number("tax")
    return {
        "to": request.store.books.get(request.number("to")).id,
        "net": net,
        "tax": tax,
        "gross": with_tax(request.store, book, tax, net),
        "note": request.text("note", "", limit=200),
    }


def caption(store, invoice):
    seller, buyer = store.books.get(invoice.book), store.books.get(invoice.to)
    return f"{seller.name} to {buyer.name}: {invoice.note}, {store.taxes.get(invoice.tax).name}"


@routes.on("POST", "/books/<int:book>/invoices")
def create(request, book):
    return view(request.store.invoices.add(book=book, author=request.user, **read(request, book)))


@routes.on("GET", "/books/<int:book>/invoices")
def listing(request, book):
    table = request.store.invoices
    received = [invoice for invoice in table.where(to=book) if invoice.state != "draft"]
    return {"issued": views(table.where(book=book)), "received": views(received)}


@routes.on("PUT", "/books/<int:book>/invoices/<int:number>")
def edit(request, book, number):
    table = request.store.invoices
    return view(table.update(table.get(number, book=book, state="draft"), **read(request, book)))


@routes.on("POST", "/books/<int:book>/invoices/<int:number>/sending")
def send(request, book, number):
    store = request.store
    invoice = store.invoices.get(number, book=book, state="draft")
    gross = with_tax(store, book, invoice.tax, invoice.net)
    return view(store.invoices.update(invoice, state="sent", seller=request.user, gross=gross))


@routes.on("POST", "/books/<int:book>/invoices/<int:number>/recall")
def recall(request, book, number):
    table = request.store.invoices
    return view(table.update(table.get(number, book=book, state="sent"), state="draft"))


@routes.on("DELETE", "/books/<int:book>/invoices/<int:number>")
def remove(request, book, number):
    invoice = request.store.invoices.get(number, book=book, state="draft")
    discard(request.services, "invoices", invoice)
