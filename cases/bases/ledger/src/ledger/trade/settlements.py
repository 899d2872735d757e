"""Pays invoices from a wallet. We keep one percent, and give it back with a refund."""

from web import Routes

from ledger.core.store import view
from ledger.money.wallets import credit, debit

routes = Routes()


def commission(amount):
    return amount // 100


@routes.on("POST", "/books/<int:book>/received/<int:number>/payment")
def settle(request, book, number):
    store = request.store
    invoice = store.invoices.get(number, to=book, state="sent")
    gross = request.number("amount", low=invoice.gross, high=invoice.gross)
    debit(store, request.user, gross, f"Invoice {number}")
    credit(store, invoice.seller, gross - commission(gross), f"Invoice {number}")
    return view(store.invoices.update(invoice, state="paid", payer=request.user))


@routes.on("POST", "/books/<int:book>/received/<int:number>/objection")
def decline(request, book, number):
    table = request.store.invoices
    table.update(table.get(number, to=book, state="sent"), state="declined")


@routes.on("POST", "/books/<int:book>/invoices/<int:number>/refunds")
def refund(request, book, number):
    store = request.store
    invoice = store.invoices.get(number, book=book, state="paid")
    amount = request.number("amount", low=1, high=invoice.gross - invoice.refunded)
    debit(store, request.user, amount - commission(amount), f"Refund of invoice {number}")
    credit(store, invoice.payer, amount, f"Refund of invoice {number}")
    return view(store.invoices.update(invoice, refunded=invoice.refunded + amount))
