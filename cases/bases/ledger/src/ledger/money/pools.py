"""Collections among the members of a book, such as for a present."""

from web import HttpError, Routes

from ledger.core.store import view, views
from ledger.money.wallets import credit, debit
from ledger.office.wastebin import discard

routes = Routes(role="reader")


@routes.on("POST", "/books/<int:book>/pools")
def create(request, book):
    title, goal = request.text("title", limit=60), request.number("goal", 0)
    return view(request.store.pools.add(book=book, author=request.user, title=title, goal=goal))


@routes.on("GET", "/books/<int:book>/pools")
def listing(request, book):
    return views(request.store.pools.where(book=book))


@routes.on("POST", "/books/<int:book>/pools/<int:number>/shares")
def chip_in(request, book, number):
    store, user, amount = request.store, request.user, request.number("amount", low=1)
    pool = store.pools.get(number, book=book, state="open")
    debit(store, user, amount, pool.title)
    share = pool.shares.get(user, 0) + amount
    return view(store.pools.update(pool, shares=pool.shares | {user: share}))


@routes.on("DELETE", "/books/<int:book>/pools/<int:number>/shares")
def back_out(request, book, number):
    pool = request.store.pools.get(number, book=book, state="open")
    credit(request.store, request.user, pool.shares.pop(request.user, 0), pool.title)
    return view(request.store.pools.update(pool))


@routes.on("POST", "/books/<int:book>/pools/<int:number>/collection")
def collect(request, book, number):
    pool = request.store.pools.get(number, book=book, author=request.user, state="open")
    raised = sum(pool.shares.values())
    if raised < pool.goal:
        raise HttpError(409, "the goal has not been reached")
    credit(request.store, request.user, raised, pool.title)
    return view(request.store.pools.update(pool, state="collected"))


@routes.on("DELETE", "/books/<int:book>/pools/<int:number>")
def call_off(request, book, number):
    pool = request.store.pools.get(number, book=book, author=request.user)
    if pool.state == "open":
        for user, share in pool.shares.items():
            credit(request.store, user, share, pool.title)
        request.store.pools.update(pool, shares={})
    discard(request.services, "pools", pool)
