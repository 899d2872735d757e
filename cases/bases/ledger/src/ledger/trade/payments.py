"""Orders to a team's own bank. They do not pass through any wallet."""

from web import HttpError, Routes

from ledger.core import days
from ledger.core.access import require_role
from ledger.core.nights import nightly
from ledger.core.store import view, views
from ledger.trade.approvals import approvers, particulars

routes = Routes()


def release(store, bill, user):
    if len(approvers(store, bill)) < 2:
        raise HttpError(403, "two members have to approve this bill")
    _, destination = particulars(store, bill)
    store.bills.update(bill, state="paid")
    return store.payments.add(
        book=bill.book, bill=bill.id, user=user, iban=destination.iban, amount=bill.amount
    )


@routes.on("POST", "/books/<int:book>/bills/<int:number>/payment")
def pay(request, book, number):
    bill = request.store.bills.get(number, book=book, state="open")
    return view(release(request.store, bill, request.user))


@routes.on("POST", "/books/<int:book>/bills/<int:number>/plan")
def plan(request, book, number):
    store = request.store
    bill = store.bills.get(number, book=book, state="open")
    for earlier in store.plans.where(bill=bill.id):
        store.plans.drop(earlier)
    return view(store.plans.add(bill=bill.id, user=request.user, day=days.asked(request)))


@routes.on("GET", "/books/<int:book>/payments")
def listing(request, book):
    return views(request.store.payments.where(book=book))


@nightly("plans")
def pay_when_due(services, planned):
    store = services.store
    if planned.day > services.today:
        return
    store.plans.drop(planned)
    if bill := store.bills.first(id=planned.bill, state="open"):
        require_role(store, bill.book, planned.user, "clerk")
        release(store, bill, planned.user)
