from web import Routes

from ledger.core import days
from ledger.core.store import pick, view, views
from ledger.journal.periods import require_open
from ledger.journal.rates import HOME, require_quoted
from ledger.office.wastebin import discard

routes = Routes()
FIELDS = ["day", "account", "amount", "currency", "memo"]


def read(request):
    return {
        "day": days.asked(request),
        "account": request.number("account"),
        "amount": request.number("amount", low=-(10**9)),
        "currency": request.text("currency", HOME, limit=3),
        "memo": request.text("memo", "", limit=200),
    }


def vet(store, book, fields):
    require_open(store, book, fields["day"])
    require_quoted(store, book, fields["currency"], fields["day"])
    store.accounts.get(fields["account"], book=book)


def post(store, book, fields, **more):
    vet(store, book, fields)
    return store.entries.add(book=book, **fields, **more)


def revise(store, entry, **fields):
    require_open(store, entry.book, entry.day, fields.get("day", entry.day))
    store.revisions.add(entry=entry.id, fields=pick(entry, FIELDS))
    return store.entries.update(entry, **fields)


@routes.on("POST", "/books/<int:book>/entries")
def create(request, book):
    return view(post(request.store, book, read(request)))


@routes.on("GET", "/books/<int:book>/entries")
def listing(request, book):
    return views(request.store.entries.where(book=book))


@routes.on("GET", "/books/<int:book>/entries/<int:number>")
def show(request, book, number):
    entry = request.store.entries.get(number, book=book)
    return view(entry) | {"revisions": views(request.store.revisions.where(entry=number))}


@routes.on("PUT", "/books/<int:book>/entries/<int:number>")
def edit(request, book, number):
    entry, fields = request.store.entries.get(number, book=book), read(request)
    vet(request.store, book, fields)
    return view(revise(request.store, entry, **fields))


@routes.on("DELETE", "/books/<int:book>/entries/<int:number>")
def remove(request, book, number):
    entry = request.store.entries.get(number, book=book)
    require_open(request.store, book, entry.day)
    discard(request.services, "entries", entry)
