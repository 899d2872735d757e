from web import Routes

from ledger.core.links import require_unused
from ledger.core.store import view, views

routes = Routes()


def read(request):
    return {"name": request.text("name", limit=30), "percent": request.number("percent", high=100)}


def with_tax(store, book, tax, net):
    return net + (net * store.taxes.get(tax, book=book).percent + 50) // 100


@routes.on("POST", "/books/<int:book>/taxes")
def create(request, book):
    return view(request.store.taxes.add(book=book, **read(request)))


@routes.on("GET", "/books/<int:book>/taxes")
def listing(request, book):
    return views(request.store.taxes.where(book=book))


@routes.on("PUT", "/books/<int:book>/taxes/<int:number>")
def edit(request, book, number):
    table = request.store.taxes
    return view(table.update(table.get(number, book=book), **read(request)))


@routes.on("DELETE", "/books/<int:book>/taxes/<int:number>")
def remove(request, book, number):
    tax = request.store.taxes.get(number, book=book)
    require_unused(request.store, "taxes", tax)
    request.store.taxes.drop(tax)
