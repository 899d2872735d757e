"""An approval stands until something that the approver was shown changes."""

from web import HttpError, Routes

from ledger.core.store import view
from ledger.trade.payees import destination_of, iban

routes = Routes()


def particulars(store, bill):
    payee = store.payees.get(bill.payee, book=bill.book)
    return payee, destination_of(store, payee)


def approvers(store, bill):
    latest = max(row.changed for row in (bill, *particulars(store, bill)))
    return {one.user for one in store.approvals.where(bill=bill.id) if one.changed > latest}


@routes.on("GET", "/books/<int:book>/bills/<int:number>/approvals")
def show(request, book, number):
    bill = request.store.bills.get(number, book=book)
    payee, destination = particulars(request.store, bill)
    names = sorted(approvers(request.store, bill))
    return {"payee": payee.name, "iban": destination.iban, "amount": bill.amount, "by": names}


@routes.on("POST", "/books/<int:book>/bills/<int:number>/approvals")
def approve(request, book, number):
    bill = request.store.bills.get(number, book=book, state="open")
    _, destination = particulars(request.store, bill)
    if (iban(request), request.number("amount")) != (destination.iban, bill.amount):
        raise HttpError(409, "the bill has changed, so look at it again")
    return view(request.store.approvals.add(bill=bill.id, user=request.user))


@routes.on("DELETE", "/books/<int:book>/bills/<int:number>/approvals")
def retract(request, book, number):
    bill = request.store.bills.get(number, book=book, state="open")
    for approval in request.store.approvals.where(bill=bill.id, user=request.user):
        request.store.approvals.drop(approval)
