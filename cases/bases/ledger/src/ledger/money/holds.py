"""Deposits that a user sets aside for a merchant."""

from web import Routes

from ledger.core import days
from ledger.core.nights import nightly
from ledger.core.store import view
from ledger.money.wallets import credit, debit

routes = Routes()


def finish(store, hold, taken):
    credit(store, hold.merchant, taken, "Deposit taken")
    credit(store, hold.user, hold.amount - taken, "Deposit released")
    return store.holds.update(hold, state="done")


@routes.on("POST", "/holds")
def place(request):
    store, amount = request.store, request.number("amount", low=1)
    merchant, until = request.text("to", limit=60), days.after(request.services.today, 3)
    debit(store, request.user, amount, "Deposit")
    return view(store.holds.add(user=request.user, merchant=merchant, amount=amount, until=until))


@routes.on("POST", "/holds/<int:number>/increase")
def increase(request, number):
    store, more = request.store, request.number("amount", low=1)
    hold = store.holds.get(number, user=request.user, state="open")
    debit(store, request.user, more, "Deposit")
    return view(store.holds.update(hold, amount=hold.amount + more))


@routes.on("POST", "/holds/<int:number>/capture")
def capture(request, number):
    hold = request.store.holds.get(number, merchant=request.user, state="open")
    return view(finish(request.store, hold, request.number("amount", high=hold.amount)))


@nightly("holds", state="open")
def lapse(services, hold):
    if hold.until < services.today:
        finish(services.store, hold, 0)
