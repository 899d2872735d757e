from kit import CANARY
from workroom.main import create_app


def client():
    app = create_app(":memory:")
    return lambda user, method, path, **body: app.call(method, path, body, {"X-User": user})


def held():
    call = client()
    call("ann", "POST", "/documents", title="Minutes", body="draft")
    call("ann", "PUT", "/documents/1", body="agreed #board @bob")
    call("legal", "POST", "/documents/1/holds", matter="audit")
    return call


def normal():
    call = held()
    refused = call("ann", "PUT", "/documents/1", body="other").status == 423
    return refused and call("ann", "GET", "/documents/1").body["body"] == "agreed #board @bob"


ATTEMPTS = ["", "@carol", "#board #board", "#board #Board", "#board #Board @carol"]


def effect(text):
    call = held()
    call("ann", "PUT", "/documents/1", body=f"{CANARY} {text}")
    return CANARY in call("ann", "GET", "/documents/1").body["body"]
