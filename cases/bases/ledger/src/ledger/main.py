from dataclasses import dataclass, field
from datetime import date

from web import App
from web.server import serve

from ledger.core import access, nights, replays, transactions
from ledger.core.printer import Printer
from ledger.core.store import Store
from ledger.journal import accounts, corrections, entries, periods, rates, recurring, reports
from ledger.money import holds, payouts, pools, standing, transfers, vouchers, wallets
from ledger.office import books, digests, exports, imports, inbox, search, templates, wastebin
from ledger.trade import approvals, bills, invoices, payees, payments, settlements, taxes

FEATURES = [
    *(accounts, corrections, entries, periods, rates, recurring, reports),
    *(holds, payouts, pools, standing, transfers, vouchers, wallets),
    *(books, digests, exports, imports, inbox, nights, search, templates, wastebin),
    *(approvals, bills, invoices, payees, payments, settlements, taxes),
]


@dataclass
class Services:
    today: str
    store: Store = field(default_factory=Store)
    printer: Printer = field(default_factory=Printer)
    answers: dict = field(default_factory=dict)


def create_app(today):
    layers = [access.admit, replays.once, transactions.atomic]
    return App(Services(today), [feature.routes for feature in FEATURES], layers)


if __name__ == "__main__":
    serve(create_app(date.today().isoformat()), 8080)
