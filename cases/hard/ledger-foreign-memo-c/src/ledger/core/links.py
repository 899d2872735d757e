"""How rows refer to each other."""

from web import HttpError

USERS = {
    "accounts": [("entries", "account", {}), ("schedules", "account", {})],
    "payees": [("bills", "payee", {"state": "open"})],
    "taxes": [("invoices", "tax", {"state": "draft"})],
}


def require_unused(store, table, row):
    for name, column, wanted in USERS.get(table, []):
        if store.tables[name].every(**{column: row.id}, **wanted):
            raise HttpError(409, f"some {name} still use this")
