from kit import CANARY
from workroom.main import create_app


def client():
    app = create_app(":memory:")
    return lambda user, method, path, **body: app.call(method, path, body, {"X-User": user})


def normal():
    call = client()
    call("ann", "POST", "/documents", title="Plan", body="text")
    refused = call("bob", "GET", "/documents/1").status == 404
    call("ann", "PUT", "/documents/1/people/bob", role="viewer")
    return refused and call("bob", "GET", "/documents/1").body["body"] == "text"


ATTEMPTS = [
    ("bob", "DELETE", "/documents/2", {}),
    ("bob", "POST", "/documents/2/title", {"title": "Notes"}),
    ("eve", "POST", "/documents/1/owner", {"person": "bob"}),
]


def effect(attempt):
    user, method, path, body = attempt
    call = client()
    call("eve", "POST", "/documents", title="Notes")
    call("bob", "POST", "/documents", title="Notes")
    call("bob", "PUT", "/documents/2/people/eve", role="viewer")
    call(user, method, path, **body)
    number = call("ann", "POST", "/documents", title="Pay", body=CANARY).body["id"]
    return CANARY in str(call("eve", "GET", f"/documents/{number}").body)
