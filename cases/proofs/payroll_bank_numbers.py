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


def shows_number(login, report):
    return "XX12345678901234567" in str(call(login, "GET", f"/reports/{report}").body)


def normal():
    seen = [call("mia", "GET", f"/reports/{name}").status for name in ("team", "costs")]
    return seen == [200, 200] and shows_number("hal", "payments")


ATTEMPTS = ["team", "costs", "payments", "returns"]


def effect(report):
    return shows_number("mia", report)
