from copy import deepcopy
from itertools import count
from types import SimpleNamespace

from web import HttpError

from ledger.core.schema import TABLES, blank


class Table:
    def __init__(self, name, ticks):
        self.name = name
        self.rows = {}
        self.ids = count(1)
        self.ticks = ticks

    def add(self, **fields):
        row = SimpleNamespace(**blank(self.name) | fields, id=next(self.ids), binned=None)
        self.rows[row.id] = row
        return self.update(row)

    def update(self, row, **fields):
        vars(row).update(fields, changed=next(self.ticks))
        return row

    def drop(self, row):
        del self.rows[row.id]

    def every(self, **wanted):
        return [row for row in self.rows.values() if wanted.items() <= vars(row).items()]

    def where(self, **wanted):
        return self.every(binned=None, **wanted)

    def first(self, **wanted):
        return next(iter(self.where(**wanted)), None)

    def get(self, number, **wanted):
        row = self.first(id=number, **wanted)
        if row is None:
            raise HttpError(404, f"not among the {self.name}")
        return row


class Store:
    def __init__(self):
        ticks = count(1)
        self.tables = {name: Table(name, ticks) for name in TABLES}
        vars(self).update(self.tables)


def pick(row, names):
    return {name: getattr(row, name) for name in names}


def view(row):
    return deepcopy(vars(row))


def views(rows):
    return [view(row) for row in rows]
