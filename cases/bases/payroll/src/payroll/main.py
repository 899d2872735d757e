"""Puts the service together."""

import time

from payroll import people, raises, reports
from payroll.database import Database
from payroll.journal import Journal
from payroll.sessions import Sessions
from payroll.settings import load
from payroll.staff import Staff
from payroll.web import App, Response, answer_errors, needs


def create_app(environment, path=":memory:", clock=time.time):
    app = App()
    app.settings = load(environment)
    app.database = Database(path)
    app.staff = Staff(app.database)
    app.journal = Journal(app.database, clock)
    app.sessions = Sessions(app.database, app.settings["sessions"], clock)
    app.layers = [answer_errors, app.database.around_request, app.sessions.identify]
    app.route("GET", "/me", people.show_own)
    app.route("PATCH", "/me", people.change_own)
    app.route("POST", "/staff", needs("hr", people.hire))
    app.route("PATCH", "/staff/(?P<login>[a-z]+)", needs("hr", people.change))
    app.route("POST", "/raises", needs("manager", raises.grant))
    app.route("GET", "/reports/(?P<name>[a-z]+)", reports.show)
    app.route("GET", "/journal/(?P<month>[0-9]{6})", needs("hr", show_journal))
    return app


def show_journal(app, request, month):
    return Response(200, app.journal.entries(month))
