"""Small helpers for the statements that every table needs."""


def equal(columns, between):
    return between.join(f"{column} = ?" for column in columns)


class Table:
    verb = "INSERT"

    def __init__(self, connection, name):
        self.execute = connection.execute
        self.name = name

    def put(self, **row):
        marks = ", ".join("?" * len(row))
        statement = f"{self.verb} INTO {self.name} ({', '.join(row)}) VALUES ({marks})"
        return self.execute(statement, [*row.values()]).lastrowid

    def where(self, **key):
        statement = f"SELECT * FROM {self.name} WHERE {equal(key, ' AND ')}"
        return self.execute(statement, [*key.values()]).fetchall()

    def change(self, values, **key):
        statement = f"UPDATE {self.name} SET {equal(values, ', ')} WHERE {equal(key, ' AND ')}"
        self.execute(statement, [*values.values(), *key.values()])

    def remove(self, **key):
        self.execute(f"DELETE FROM {self.name} WHERE {equal(key, ' AND ')}", [*key.values()])


class Members(Table):
    verb = "INSERT OR IGNORE"


class Register(Table):
    verb = "INSERT OR REPLACE"
