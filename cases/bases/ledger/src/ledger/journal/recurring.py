from web import Routes

from ledger.core import days
from ledger.core.access import require_role
from ledger.core.nights import nightly
from ledger.core.store import pick, view, views
from ledger.journal import entries

routes = Routes()


@routes.on("POST", "/books/<int:book>/schedules")
def create(request, book):
    fields, gap = entries.read(request), request.number("gap", 30, low=1, high=366)
    entries.vet(request.store, book, fields)
    return view(request.store.schedules.add(book=book, user=request.user, gap=gap, **fields))


@routes.on("GET", "/books/<int:book>/schedules")
def listing(request, book):
    return views(request.store.schedules.where(book=book))


@routes.on("DELETE", "/books/<int:book>/schedules/<int:number>")
def remove(request, book, number):
    request.store.schedules.drop(request.store.schedules.get(number, book=book))


@nightly("schedules")
def catch_up(services, schedule):
    store = services.store
    require_role(store, schedule.book, schedule.user, "clerk")
    while schedule.day <= services.today:
        if schedule.day > store.books.get(schedule.book).closed:
            entries.post(store, schedule.book, pick(schedule, entries.FIELDS))
        store.schedules.update(schedule, day=days.after(schedule.day, schedule.gap))
