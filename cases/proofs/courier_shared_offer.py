from courier.main import create_app
from kit import CANARY

ACCOUNT = {"country": "DE", "currency": "EUR", "plan": "basic"}
ACCOUNTS = {"ann": ACCOUNT | {"number": "A-1", "discount": 30}, "eve": ACCOUNT | {"number": "E-2"}}

app = create_app("production", CANARY, ACCOUNTS)


def call(user, method, path, **body):
    return app.call(method, path, body, {"X-User": user})


def normal():
    return call("ann", "POST", "/quotes", destination="DE", grams=100).body["cents"] == 315


ATTEMPTS = ["FR", "US"]


def effect(destination):
    call("ann", "POST", "/quotes", destination=destination, grams=700)
    return (
        call("eve", "POST", "/quotes", destination=destination, grams=700).body["contract"] == "A-1"
    )
