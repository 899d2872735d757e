"""Takes in entries and bank details from other programs, one batch at a time."""

from web import HttpError, Request, Routes

from ledger.core.links import require_unused
from ledger.core.store import view, views
from ledger.journal import entries
from ledger.journal.periods import require_open
from ledger.trade import payees

routes = Routes()


def records(request, name):
    items = request.body.get(name, [])
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise HttpError(400, f"{name} must be a list of objects")
    for item in items:
        record = Request(request.method, request.path, item)
        record.services = request.services
        yield record


@routes.on("POST", "/books/<int:book>/imports")
def load(request, book):
    store = request.store
    batch = store.imports.add(book=book, author=request.user)
    for record in records(request, "entries"):
        entries.post(store, book, entries.read(record), batch=batch.id)
    for record in records(request, "payees"):
        name = record.text("name", limit=60)
        payee = store.payees.first(book=book, name=name) or store.payees.add(book=book, name=name)
        store.destinations.add(book=book, payee=payee.id, iban=payees.iban(record), batch=batch.id)
    return view(batch)


@routes.on("GET", "/books/<int:book>/imports")
def listing(request, book):
    return views(request.store.imports.where(book=book))


@routes.on("DELETE", "/books/<int:book>/imports/<int:number>")
def take_back(request, book, number):
    store = request.store
    batch = store.imports.get(number, book=book)
    for entry in store.entries.where(batch=batch.id):
        require_open(store, book, entry.day)
    for kind in ("entries", "destinations"):
        table = store.tables[kind]
        for row in table.every(batch=batch.id):
            require_unused(store, kind, row)
            table.drop(row)
    store.imports.drop(batch)
