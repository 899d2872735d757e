"""What changed, in one table for each month so that old months can be archived."""

import json
import time

TABLE = "CREATE TABLE IF NOT EXISTS journal_{} (at REAL, who TEXT, what TEXT, detail TEXT)"


class Journal:
    def __init__(self, database, clock):
        self.database = database
        self.clock = clock

    def table(self, month):
        self.database.script(TABLE.format(month))
        return f"journal_{month}"

    def record(self, who, what, **detail):
        now = self.clock()
        table = self.table(time.strftime("%Y%m", time.gmtime(now)))
        self.database.run(
            f"INSERT INTO {table} VALUES (?, ?, ?, ?)", now, who, what, json.dumps(detail)
        )

    def entries(self, month):
        return self.database.all(f"SELECT * FROM {self.table(month)} ORDER BY at")
