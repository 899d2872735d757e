from web import HttpError, Routes

from ledger.core import days
from ledger.core.store import pick, view, views
from ledger.journal.entries import FIELDS, revise, vet
from ledger.journal.periods import require_open

routes = Routes()


@routes.on("POST", "/books/<int:book>/entries/<int:number>/undo")
def undo(request, book, number):
    store = request.store
    entry = store.entries.get(number, book=book)
    revision = store.revisions.get(request.number("revision"), entry=entry.id)
    vet(store, book, revision.fields)
    return view(revise(store, entry, **revision.fields))


@routes.on("POST", "/books/<int:book>/entries/<int:number>/reversal")
def reverse(request, book, number):
    store = request.store
    entry = store.entries.get(number, book=book)
    if store.entries.first(reverses=entry.id):
        raise HttpError(409, "this entry has been reversed")
    day = max(entry.day, days.asked(request))
    require_open(store, book, day)
    fields = pick(entry, FIELDS) | {"day": day, "amount": -entry.amount}
    return view(store.entries.add(book=book, reverses=entry.id, **fields))


@routes.on("POST", "/books/<int:book>/entries/<int:number>/instalments")
def spread(request, book, number):
    store = request.store
    entry = store.entries.get(number, book=book)
    parts = request.number("parts", low=2, high=12)
    each, rest = divmod(entry.amount, parts)
    made = [revise(store, entry, amount=each + rest)]
    for part in range(1, parts):
        day = days.parse(days.after(entry.day, 30 * part))
        fields = pick(entry, FIELDS) | {"day": day, "amount": each}
        made.append(store.entries.add(book=book, **fields))
    return views(made)


@routes.on("POST", "/books/<int:book>/imports/<int:number>/shift")
def shift(request, book, number):
    store = request.store
    batch = store.imports.get(number, book=book)
    distance = request.number("days", low=-31, high=31)
    moved = store.entries.where(batch=batch.id)
    for entry in moved:
        day = days.parse(days.after(entry.day, distance))
        require_open(store, book, entry.day, day)
        revise(store, entry, day=day)
    return views(moved)
