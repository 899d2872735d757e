from web import HttpError, Routes

from ledger.money.wallets import credit, debit, wallet_of
from ledger.office.inbox import tell

routes = Routes()


def move(store, sender, receiver, amount):
    debit(store, sender, amount, f"To {receiver}")
    credit(store, receiver, amount, f"From {sender}")
    tell(store, receiver, f"{sender} sent you money")


def apportion(amount, names):
    each, rest = divmod(amount, len(names))
    return {name: each + (place < rest) for place, name in enumerate(names)}


@routes.on("POST", "/transfers")
def transfer(request):
    move(request.store, request.user, request.text("to", limit=60), request.number("amount", low=1))


@routes.on("POST", "/transfers/shared")
def share(request):
    names, amount = request.texts("to"), request.number("amount", low=1)
    if not 1 <= len(names) <= 20:
        raise HttpError(400, "name 1 to 20 people")
    parts = apportion(amount, names)
    for name, part in parts.items():
        credit(request.store, name, part, f"From {request.user}")
    debit(request.store, request.user, sum(parts.values()), "Shared out")
    return parts


@routes.on("POST", "/wallet/handover")
def hand_over(request):
    store, heir = request.store, request.text("to", limit=60)
    move(store, request.user, heir, wallet_of(store, request.user).balance)
    for table in (store.vouchers, store.holds):
        for row in table.where(user=request.user):
            table.update(row, user=heir)
    for order in store.orders.where(user=request.user):
        store.orders.drop(order)
