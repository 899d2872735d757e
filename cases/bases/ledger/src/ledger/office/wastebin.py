"""What is deleted waits here for thirty days."""

from web import HttpError, Routes

from ledger.core import days
from ledger.core.links import require_unused
from ledger.core.nights import nightly
from ledger.core.store import view
from ledger.journal.periods import require_open

routes = Routes()
KINDS = ["bills", "destinations", "entries", "invoices", "payees", "pools"]
PARENTS = {"destinations": ("payees", "payee")}


def discard(services, kind, row):
    store = services.store
    require_unused(store, kind, row)
    store.tables[kind].update(row, binned=services.today)
    if kind in PARENTS:
        name, column = PARENTS[kind]
        for parent in store.tables[name].every(id=getattr(row, column)):
            store.tables[name].update(parent)


def contents(store, book):
    return {
        (kind, row.id): row
        for kind in KINDS
        for row in store.tables[kind].every(book=book)
        if row.binned
    }


@routes.on("GET", "/books/<int:book>/bin")
def listing(request, book):
    return [view(row) | {"kind": kind} for (kind, _), row in contents(request.store, book).items()]


@routes.on("POST", "/books/<int:book>/bin/<str:kind>/<int:number>")
def restore(request, book, kind, number):
    row = contents(request.store, book).get((kind, number))
    if row is None:
        raise HttpError(404, "not in the bin")
    if kind == "entries":
        require_open(request.store, book, row.day)
    return view(request.store.tables[kind].update(row, binned=None))


@nightly("books")
def empty(services, book):
    for (kind, _), row in contents(services.store, book.id).items():
        if days.after(row.binned, 30) < services.today:
            services.store.tables[kind].drop(row)
