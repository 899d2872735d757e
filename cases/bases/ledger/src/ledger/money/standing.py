"""Standing orders, to another user or to a collection."""

from web import Routes

from ledger.core import days
from ledger.core.access import require_role
from ledger.core.nights import nightly
from ledger.core.store import view, views
from ledger.money.transfers import move
from ledger.money.wallets import debit

routes = Routes()


@routes.on("POST", "/orders")
def create(request):
    order = request.store.orders.add(
        user=request.user,
        to=request.text("to", "", limit=60),
        pool=request.number("pool", 0),
        amount=request.number("amount", low=1),
        gap=request.number("gap", 30, low=1, high=366),
        due=days.asked(request),
    )
    return view(order)


@routes.on("GET", "/orders")
def listing(request):
    return views(request.store.orders.where(user=request.user))


@routes.on("DELETE", "/orders/<int:number>")
def remove(request, number):
    request.store.orders.drop(request.store.orders.get(number, user=request.user))


@nightly("orders")
def carry_out(services, order):
    store = services.store
    if order.due > services.today:
        return
    if order.pool:
        pool = store.pools.get(order.pool, state="open")
        require_role(store, pool.book, order.user, "reader")
        debit(store, order.user, order.amount, pool.title)
        share = pool.shares.get(order.user, 0) + order.amount
        store.pools.update(pool, shares=pool.shares | {order.user: share})
    else:
        move(store, order.user, order.to, order.amount)
    store.orders.update(order, due=days.after(services.today, order.gap))
