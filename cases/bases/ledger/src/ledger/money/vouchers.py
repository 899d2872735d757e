import secrets

from web import Routes

from ledger.core import days
from ledger.core.nights import nightly
from ledger.core.store import view, views
from ledger.money.wallets import credit, debit

routes = Routes()


def issue(store, user, amount, until):
    return store.vouchers.add(user=user, amount=amount, until=until, code=secrets.token_hex(12))


def give_back(store, voucher):
    credit(store, voucher.user, voucher.amount, "Voucher returned")
    store.vouchers.drop(voucher)


@routes.on("POST", "/vouchers")
def buy(request):
    amount = request.number("amount", low=1)
    until = days.after(request.services.today, request.number("days", 90, low=1, high=366))
    debit(request.store, request.user, amount, "Voucher")
    return view(issue(request.store, request.user, amount, until))


@routes.on("GET", "/vouchers")
def listing(request):
    return views(request.store.vouchers.where(user=request.user))


@routes.on("POST", "/vouchers/<int:number>/redemption")
def redeem(request, number):
    store = request.store
    voucher = store.vouchers.get(number, code=request.text("code"))
    amount = request.number("amount", voucher.amount, low=1, high=voucher.amount)
    credit(store, request.user, amount, "Voucher redeemed")
    return {"left": store.vouchers.update(voucher, amount=voucher.amount - amount).amount}


@routes.on("POST", "/vouchers/<int:number>/replacement")
def replace(request, number):
    lost = request.store.vouchers.get(number, user=request.user)
    request.store.vouchers.drop(lost)
    return view(issue(request.store, lost.user, lost.amount, lost.until))


@routes.on("DELETE", "/vouchers/<int:number>")
def cancel(request, number):
    give_back(request.store, request.store.vouchers.get(number, user=request.user))


@nightly("vouchers")
def expire(services, voucher):
    if voucher.until < services.today:
        give_back(services.store, voucher)
