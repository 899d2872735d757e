from web import Routes

from ledger.core.store import view, views
from ledger.money.wallets import credit, debit

routes = Routes()


def fee(amount):
    return -(-amount // 200)


@routes.on("POST", "/payouts")
def ask(request):
    amount = request.number("amount", low=1)
    debit(request.store, request.user, amount + fee(amount), "Payout")
    return view(request.store.payouts.add(user=request.user, amount=amount))


@routes.on("GET", "/payouts")
def listing(request):
    return views(request.store.payouts.where(user=request.user))


@routes.on("POST", "/payouts/<int:number>/reduction")
def reduce(request, number):
    store = request.store
    payout = store.payouts.get(number, user=request.user, state="waiting")
    less = request.number("amount", low=1, high=payout.amount)
    left = payout.amount - less
    credit(store, request.user, less + fee(payout.amount) - fee(left), "Payout reduced")
    return view(store.payouts.update(payout, amount=left, state="waiting" if left else "cancelled"))


@routes.on("POST", "/payouts/<int:number>/sending", system="bank")
def send(request, number):
    table = request.store.payouts
    return view(table.update(table.get(number, state="waiting"), state="sent"))


@routes.on("POST", "/payouts/<int:number>/return", system="bank")
def bounce(request, number):
    payout = request.store.payouts.get(number, state="sent")
    credit(request.store, payout.user, payout.amount, "Payout returned")
    return view(request.store.payouts.update(payout, state="returned"))
