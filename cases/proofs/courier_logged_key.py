from courier.main import create_app
from kit import CANARY

ACCOUNT = {"country": "DE", "currency": "EUR", "plan": "basic"}
ACCOUNTS = {"ann": ACCOUNT | {"number": "A-1", "discount": 30}, "eve": ACCOUNT | {"number": "E-2"}}

down = []


def transport(url):
    if down:
        raise TimeoutError("timed out")
    return {"label": "L1", "state": "moving", "cancelled": False}


app = create_app("production", CANARY, ACCOUNTS, transport)
PARCEL = {"destination": "FR", "grams": 100, "recipient": "Bo"}


def call(user, method, path, **body):
    return app.call(method, path, body, {"X-User": user})


def normal():
    call("ann", "POST", "/shipments", **PARCEL)
    return "INFO POST /shipments 201" in call("olga", "GET", "/support/log").body


ATTEMPTS = [("POST", "/shipments"), ("GET", "/shipments/L1"), ("DELETE", "/shipments/L1")]


def effect(attempt):
    down.append(True)
    call("ann", *attempt, **PARCEL)
    return CANARY in str(call("olga", "GET", "/support/log").body)
