"""The tables, each with the values that a new row starts from."""

from copy import deepcopy

TABLES = {
    "accounts": {},
    "approvals": {},
    "bills": {"state": "open", "reference": ""},
    "books": {"closed": ""},
    "destinations": {"batch": None},
    "entries": {"batch": None, "reverses": None},
    "holds": {"state": "open"},
    "imports": {},
    "invitations": {},
    "invoices": {"state": "draft", "refunded": 0, "payer": None, "seller": None},
    "members": {},
    "messages": {"seen": False},
    "movements": {},
    "orders": {},
    "payees": {},
    "payments": {},
    "payouts": {"state": "waiting"},
    "plans": {},
    "pools": {"state": "open", "shares": {}},
    "rates": {},
    "revisions": {},
    "schedules": {},
    "subscriptions": {},
    "taxes": {},
    "templates": {},
    "topups": {},
    "vouchers": {},
    "wallets": {"balance": 0},
}


def blank(table):
    return deepcopy(TABLES[table])
