"""Finds packages for the current caller."""

import heapq
from operator import itemgetter

from registry.callers import current
from registry.web import Refused

MAINTAINED = "id IN (SELECT package FROM maintainers WHERE account = :account)"
VISIBLE = f"(NOT private OR :operator OR {MAINTAINED})"


class Catalogue:
    def __init__(self, store, shelves, rows_per_query):
        self.store = store
        self.shelves = shelves
        self.rows_per_query = rows_per_query

    def find(self, name, condition=VISIBLE):
        statement = f"SELECT * FROM packages WHERE name = :name AND {condition}"
        for row in self.store.query(statement, name=name, **current()._asdict()):
            return row
        raise Refused(404, "no such package")

    def maintained(self, name):
        return self.find(name, MAINTAINED)

    def shelf(self, shelf):
        statement = (
            f"SELECT * FROM packages WHERE shelf = :shelf AND name > :after AND {VISIBLE} "
            "ORDER BY name LIMIT :rows"
        )
        values = {"shelf": shelf, "rows": self.rows_per_query, **current()._asdict()}
        after = ""
        while rows := self.store.query(statement, after=after, **values):
            yield from rows
            after = rows[-1]["name"]

    def listing(self):
        shelves = [self.shelf(shelf) for shelf in self.shelves]
        return heapq.merge(*shelves, key=itemgetter("name"))
