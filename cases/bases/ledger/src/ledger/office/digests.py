from web import Routes

from ledger.core import days
from ledger.core.access import require_role
from ledger.core.nights import nightly
from ledger.core.store import view
from ledger.office.inbox import tell
from ledger.trade.invoices import caption

routes = Routes(role="reader")


@routes.on("POST", "/books/<int:book>/subscription")
def subscribe(request, book):
    table = request.store.subscriptions
    own = {"book": book, "user": request.user}
    span = request.number("span", 7, low=1, high=90)
    return view(table.update(table.first(**own) or table.add(**own), span=span))


@routes.on("DELETE", "/books/<int:book>/subscription")
def unsubscribe(request, book):
    for subscription in request.store.subscriptions.where(book=book, user=request.user):
        request.store.subscriptions.drop(subscription)


@nightly("subscriptions")
def send(services, subscription):
    store, printer, book = services.store, services.printer, subscription.book
    require_role(store, book, subscription.user, "reader")
    since = days.after(services.today, -subscription.span)
    printer.heading(f"Lately in {store.books.get(book).name}")
    for entry in store.entries.where(book=book):
        if entry.day >= since:
            printer.item(f"{entry.memo} ({entry.currency})", entry.amount)
    printer.heading("To be paid")
    for bill in store.bills.where(book=book, state="open"):
        printer.item(f"Bill {bill.id} {bill.reference}", bill.amount)
    for invoice in store.invoices.where(to=book, state="sent"):
        printer.item(caption(store, invoice), invoice.gross)
    tell(store, subscription.user, printer.text())
