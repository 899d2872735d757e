from web import HttpError, Routes

from ledger.core.store import view, views

routes = Routes()


def wallet_of(store, user):
    return store.wallets.first(user=user) or store.wallets.add(user=user)


def credit(store, user, amount, reason):
    wallet = wallet_of(store, user)
    store.wallets.update(wallet, balance=wallet.balance + amount)
    store.movements.add(user=user, amount=amount, reason=reason)


def debit(store, user, amount, reason):
    if wallet_of(store, user).balance < amount:
        raise HttpError(402, "the balance is too low")
    credit(store, user, -amount, reason)


@routes.on("GET", "/wallet")
def show(request):
    return view(wallet_of(request.store, request.user))


@routes.on("GET", "/wallet/movements")
def movements(request):
    return views(request.store.movements.where(user=request.user))


@routes.on("POST", "/topups", system="bank")
def top_up(request):
    store, reference = request.store, request.text("reference")
    topup = store.topups.first(reference=reference)
    if topup is None:
        user, amount = request.text("user"), request.number("amount", low=1)
        topup = store.topups.add(reference=reference, user=user, amount=amount)
        credit(store, user, amount, "Top-up")
    return view(topup)
