"""Opens the database, and brings it up to date."""

import sqlite3
from pathlib import Path

from registry.upgrades import STEPS

SCHEMA = Path(__file__).with_name("schema")


def connect(path):
    connection = sqlite3.connect(path)
    connection.row_factory = sqlite3.Row
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    latest = max(STEPS, default=1)
    if version:
        for number in range(version + 1, latest + 1):
            connection.executescript(
                f"BEGIN; {STEPS[number]}; PRAGMA user_version = {number}; COMMIT"
            )
    for script in sorted(SCHEMA.glob("*.sql")):
        connection.executescript(script.read_text())
    connection.execute(f"PRAGMA user_version = {latest}")
    return connection
