from web import Routes

from ledger.core.store import pick
from ledger.journal.entries import FIELDS
from ledger.trade.invoices import caption

routes = Routes()


@routes.on("GET", "/books/<int:book>/export")
def export(request, book):
    return {"entries": [pick(entry, FIELDS) for entry in request.store.entries.where(book=book)]}


@routes.on("GET", "/books/<int:book>/printouts/journal")
def journal(request, book):
    store, printer = request.store, request.services.printer
    printer.heading(store.books.get(book).name)
    for entry in sorted(store.entries.where(book=book), key=lambda entry: entry.day):
        account = store.accounts.get(entry.account)
        printer.item(f"{entry.day} {account.name}: {entry.memo} ({entry.currency})", entry.amount)
    return {"text": printer.text()}


@routes.on("GET", "/books/<int:book>/printouts/receivables")
def receivables(request, book):
    store, printer = request.store, request.services.printer
    invoices = store.invoices.where(book=book, state="sent")
    printer.heading("Owed to us")
    for invoice in invoices:
        printer.item(caption(store, invoice), invoice.gross)
    printer.total(invoice.gross for invoice in invoices)
    return {"text": printer.text()}


@routes.on("GET", "/wallet/statement")
def statement(request):
    printer = request.services.printer
    movements = request.store.movements.where(user=request.user)
    printer.heading(f"Wallet of {request.user}")
    for movement in movements:
        printer.item(movement.reason, movement.amount)
    printer.total(movement.amount for movement in movements)
    return {"text": printer.text()}
