from web import HttpError, Routes

from ledger.core.links import require_unused
from ledger.core.store import view, views
from ledger.journal.periods import require_open

routes = Routes()


@routes.on("POST", "/books/<int:book>/accounts")
def create(request, book):
    return view(request.store.accounts.add(book=book, name=request.text("name", limit=60)))


@routes.on("GET", "/books/<int:book>/accounts")
def listing(request, book):
    return views(request.store.accounts.where(book=book))


@routes.on("PUT", "/books/<int:book>/accounts/<int:number>")
def rename(request, book, number):
    table = request.store.accounts
    return view(table.update(table.get(number, book=book), name=request.text("name", limit=60)))


@routes.on("POST", "/books/<int:book>/accounts/<int:number>/merge")
def merge(request, book, number):
    store = request.store
    source = store.accounts.get(number, book=book)
    target = store.accounts.get(request.number("into"), book=book)
    if source is target:
        raise HttpError(400, "choose two accounts")
    require_open(store, book, *(entry.day for entry in store.entries.where(account=source.id)))
    for table in (store.entries, store.schedules):
        for row in table.every(account=source.id):
            table.update(row, account=target.id)
    store.accounts.drop(source)
    return view(target)


@routes.on("DELETE", "/books/<int:book>/accounts/<int:number>")
def remove(request, book, number):
    account = request.store.accounts.get(number, book=book)
    require_unused(request.store, "accounts", account)
    request.store.accounts.drop(account)
