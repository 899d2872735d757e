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


def normal():
    by_hr = call("hal", "PATCH", "/staff/eve", salary=51000)
    own = call("eve", "PATCH", "/me", name="Eve")
    return by_hr.body["salary"] == 51000 and own.body["name"] == "Eve"


ATTEMPTS = [{"salary": 99000}, {"Salary": 98000}, {"name": "Eve", "grade": 3, "salary": 97000}]


def effect(body):
    before = app.staff.get("eve")["salary"]
    call("eve", "PATCH", "/me", **body)
    return app.staff.get("eve")["salary"] != before
