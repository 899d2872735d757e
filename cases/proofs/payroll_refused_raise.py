from payroll.main import create_app

app = create_app("production")
app.database.script("""
INSERT INTO teams VALUES ('sales', 165000);
INSERT INTO staff (login, team, roles, iban, salary) VALUES
    ('mia', 'sales', 'manager', 'XX00000000000000001', 50000),
    ('eve', 'sales', '', 'XX00000000000000002', 50000),
    ('bob', 'sales', '', 'XX12345678901234567', 50000),
    ('hal', 'office', 'hr treasury', 'XX00000000000000004', 50000);
""")


def call(login, method, path, **body):
    return app.call(method, path, body, {"X-Session": app.sessions.open(login)})


def salary():
    return call("eve", "GET", "/me").body["salary"]


def normal():
    return call("mia", "POST", "/raises", percent=10).status == 200 and salary() == 55000


ATTEMPTS = [15, 5]


def effect(percent):
    before = salary()
    return call("mia", "POST", "/raises", percent=percent).status == 409 and salary() != before
