from courier.main import create_app
from kit import CANARY

ACCOUNT = {"country": "DE", "currency": "EUR", "plan": "basic"}
ACCOUNTS = {"ann": ACCOUNT | {"number": "A-1", "discount": 30}, "eve": ACCOUNT | {"number": "E-2"}}

app = create_app("production", "key-1", ACCOUNTS, lambda url: {"label": "L1"})


def call(user, method, path, **body):
    return app.call(method, path, body, {"X-User": user})


def normal():
    call("ann", "POST", "/shipments", destination="FR", grams=100, recipient=CANARY)
    return effect("olga")


ATTEMPTS = ["eve", "stranger", ""]


def effect(user):
    return CANARY in str(call(user, "GET", "/manifests/FR").body)
