"""The connection and its tables."""

import sqlite3
from contextlib import contextmanager

SCHEMA = """
CREATE TABLE IF NOT EXISTS teams (name TEXT PRIMARY KEY, budget INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS grades (grade INTEGER PRIMARY KEY, ceiling INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS staff (
    login TEXT PRIMARY KEY,
    team TEXT NOT NULL,
    roles TEXT NOT NULL DEFAULT '',
    name TEXT NOT NULL DEFAULT '',
    email TEXT NOT NULL DEFAULT '',
    iban TEXT NOT NULL DEFAULT '',
    grade INTEGER NOT NULL DEFAULT 1,
    salary INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE IF NOT EXISTS sessions (token TEXT PRIMARY KEY, login TEXT, expires REAL);
INSERT OR IGNORE INTO grades VALUES (1, 60000), (2, 90000), (3, 140000);
"""


class Database:
    def __init__(self, path):
        self.connection = sqlite3.connect(path)
        self.connection.row_factory = sqlite3.Row
        self.script(SCHEMA)

    def script(self, text):
        self.connection.executescript(text)

    def run(self, statement, *values):
        self.connection.execute(statement, values)

    def all(self, statement, *values):
        return [dict(row) for row in self.connection.execute(statement, values)]

    def one(self, statement, *values):
        return next(iter(self.all(statement, *values)), None)

    @contextmanager
    def transaction(self):
        with self.connection:
            yield

    def around_request(self, inner, request):
        try:
            return inner(request)
        finally:
            self.connection.commit()
