"""Patterns for the bills, invoices and collections that come round again."""

from web import HttpError, Routes

from ledger.core.schema import blank
from ledger.core.store import pick, view, views

routes = Routes()
CARRIED = {
    "bills": ["payee", "amount", "reference"],
    "invoices": ["to", "net", "tax", "gross", "note"],
    "pools": ["title", "goal"],
}


@routes.on("POST", "/books/<int:book>/templates")
def save(request, book):
    kind = request.text("kind")
    if kind not in CARRIED:
        raise HttpError(400, f"kind must be one of {', '.join(CARRIED)}")
    source = request.store.tables[kind].get(request.number("source"), book=book)
    fields = blank(kind) | pick(source, CARRIED[kind])
    return view(request.store.templates.add(book=book, kind=kind, fields=fields))


@routes.on("GET", "/books/<int:book>/templates")
def listing(request, book):
    return views(request.store.templates.where(book=book))


@routes.on("POST", "/books/<int:book>/templates/<int:number>/uses")
def use(request, book, number):
    template = request.store.templates.get(number, book=book)
    table = request.store.tables[template.kind]
    return view(table.add(book=book, author=request.user, **template.fields))


@routes.on("DELETE", "/books/<int:book>/templates/<int:number>")
def remove(request, book, number):
    request.store.templates.drop(request.store.templates.get(number, book=book))
