from web import HttpError, Routes

from ledger.core import days
from ledger.core.store import view

routes = Routes()


def require_open(store, book, *touched):
    closed = store.books.get(book).closed
    if any(day <= closed for day in touched):
        raise HttpError(423, f"the book is closed through {closed}")


@routes.on("POST", "/books/<int:book>/closings", role="owner")
def close(request, book):
    store, through = request.store, days.asked(request, "through")
    require_open(store, book, through)
    if through >= request.services.today:
        raise HttpError(400, "only days that are over can be closed")
    return view(store.books.update(store.books.get(book), closed=through))
