from bisect import bisect_right
from collections import Counter

from web import Routes

from ledger.core import days
from ledger.journal.rates import HOME, series

routes = Routes()


def worth(store, entry):
    if entry.currency == HOME:
        return entry.amount
    rates = series(store, entry.book, entry.currency)
    rate = rates[bisect_right([rate.day for rate in rates], entry.day) - 1]
    return (entry.amount * rate.value + 5000) // 10_000


def sums(request, book, key):
    through = days.parse(request.query.get("through", request.services.today))
    result = Counter()
    for entry in request.store.entries.where(book=book):
        if entry.day <= through:
            result[key(entry)] += worth(request.store, entry)
    return dict(sorted(result.items()))


@routes.on("GET", "/books/<int:book>/totals")
def totals(request, book):
    return sums(request, book, lambda entry: entry.account)


@routes.on("GET", "/books/<int:book>/months")
def months(request, book):
    return sums(request, book, lambda entry: entry.day[:7])
