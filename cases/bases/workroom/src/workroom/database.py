import sqlite3
from contextlib import contextmanager

from workroom.schema import STEPS


class Database:
    def __init__(self, path, options):
        self.options = options
        self.connection = sqlite3.connect(
            path, timeout=options["timeout"], isolation_level=options.get("isolation")
        )
        self.connection.row_factory = sqlite3.Row
        with self.transaction():
            self._upgrade()
            self._tune()

    def _upgrade(self):
        done = self.one("PRAGMA user_version")[0]
        for number, step in enumerate(STEPS[done:], done + 1):
            for statement in step:
                self.run(statement)
            self.run(f"PRAGMA user_version = {number}")

    def _tune(self):
        for name, value in self.options["pragmas"].items():
            self.run(f"PRAGMA {name} = {value}")

    @contextmanager
    def transaction(self):
        self.run("BEGIN IMMEDIATE")
        try:
            yield
        except BaseException:
            self.connection.rollback()
            raise
        self.connection.commit()

    def run(self, statement, *values):
        return self.connection.execute(statement, values)

    def one(self, statement, *values):
        return self.run(statement, *values).fetchone()

    def rows(self, statement, *values):
        return [dict(row) for row in self.run(statement, *values)]
