"""The staff table."""

from payroll.web import Refused

SCALE = """
WITH asked (team, manager, percent) AS (VALUES (?, ?, ?))
UPDATE staff
SET salary = max(salary, min(
    salary * (100 + (SELECT percent FROM asked)) / 100,
    coalesce((SELECT ceiling FROM grades WHERE grades.grade = staff.grade), 0)
))
WHERE team = (SELECT team FROM asked) AND login != (SELECT manager FROM asked)
"""
HEADROOM = """
SELECT budget - (SELECT total(salary) FROM staff WHERE team = teams.name) AS amount
FROM teams WHERE name = ?
"""


class Staff:
    def __init__(self, database):
        self.database = database

    def find(self, login):
        return self.database.one("SELECT * FROM staff WHERE login = ?", login)

    def get(self, login):
        if person := self.find(login):
            return person
        raise Refused(404, "no such person")

    def add(self, login, team):
        self.database.run("INSERT INTO staff (login, team) VALUES (?, ?)", login, team)

    def update(self, login, values):
        for column, value in values.items():
            self.database.run(f"UPDATE staff SET {column} = ? WHERE login = ?", value, login)

    def listing(self, team, limit):
        return self.database.all(
            "SELECT * FROM staff WHERE team = coalesce(?, team) ORDER BY login LIMIT ?", team, limit
        )

    def scale(self, team, manager, percent):
        self.database.run(SCALE, team, manager, percent)

    def headroom(self, team):
        row = self.database.one(HEADROOM, team)
        return row["amount"] if row else -1
