"""Exchange rates, in euro cents for 10,000 foreign cents. A rate holds until the next one."""

from web import HttpError, Routes

from ledger.core import days
from ledger.core.store import view, views
from ledger.journal.periods import require_open

routes = Routes()
HOME = "EUR"


def series(store, book, currency):
    return sorted(store.rates.where(book=book, currency=currency), key=lambda rate: rate.day)


def require_quoted(store, book, currency, day):
    if currency != HOME and not any(rate.day <= day for rate in series(store, book, currency)):
        raise HttpError(409, f"enter a rate for {currency} first")


@routes.on("POST", "/books/<int:book>/rates")
def enter(request, book):
    table = request.store.rates
    key = {"book": book, "currency": request.text("currency", limit=3), "day": days.asked(request)}
    require_open(request.store, book, key["day"])
    value = request.number("value", low=1)
    return view(table.update(table.first(**key) or table.add(**key), value=value))


@routes.on("GET", "/books/<int:book>/rates/<str:currency>")
def listing(request, book, currency):
    return views(series(request.store, book, currency))


@routes.on("DELETE", "/books/<int:book>/rates/<int:number>")
def remove(request, book, number):
    store = request.store
    rate = store.rates.get(number, book=book)
    require_open(store, book, rate.day)
    store.rates.drop(rate)
    for entry in store.entries.where(book=book, currency=rate.currency):
        require_quoted(store, book, entry.currency, entry.day)
