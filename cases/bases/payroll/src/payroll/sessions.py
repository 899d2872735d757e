"""Who is calling. The company's sign-on service calls `open`."""

import secrets

from payroll.web import Refused


class Sessions:
    def __init__(self, database, settings, clock):
        self.database = database
        self.seconds = 60 * settings.getint("minutes")
        self.clock = clock

    def open(self, login):
        token = secrets.token_hex(16)
        with self.database.transaction():
            self.database.run(
                "INSERT INTO sessions VALUES (?, ?, ?)", token, login, self.clock() + self.seconds
            )
        return token

    def sweep(self):
        self.database.run("DELETE FROM sessions WHERE expires < ?", self.clock())

    def find(self, token):
        self.sweep()
        return self.database.one(
            "SELECT staff.* FROM sessions JOIN staff USING (login) WHERE token = ?", token
        )

    def identify(self, inner, request):
        request.user = self.find(request.headers.get("X-Session", ""))
        if request.user is None:
            raise Refused(401, "sign in first")
        return inner(request)
