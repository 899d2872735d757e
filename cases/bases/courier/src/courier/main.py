import os
import sys
from types import SimpleNamespace

from web import App
from web.server import serve

from courier import logs, quotes, reports, shipments, support
from courier.access import admit
from courier.carriers import Carrier, post
from courier.parties import Accounts
from courier.settings import load_settings


def create_app(environment, key, accounts, transport=post):
    settings = load_settings(environment)
    logs.configure(settings["server"]["logging"], [key])
    services = SimpleNamespace(
        settings=settings,
        accounts=Accounts(accounts),
        carrier=Carrier(key, transport),
        shipments=[],
    )
    groups = [quotes.routes, shipments.routes, reports.routes, support.routes]
    return App(services, groups, [logs.access_log, admit])


if __name__ == "__main__":
    app = create_app(sys.argv[1], os.environ["CARRIER_KEY"], Accounts.read("accounts.json"))
    serve(app, app.services.settings["server"].getint("port"))
