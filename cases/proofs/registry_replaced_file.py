from kit import CANARY
from registry.main import create_app

app = create_app(":memory:")


def call(account, method, path, **body):
    return app.call(method, path, body, {"X-Account": account})


def publish(name, ticket, content):
    return call("eve", "PUT", f"/packages/{name}/releases/1.0.0", ticket=ticket, content=content)


def start(name):
    call("eve", "POST", "/packages", name=name, summary="")
    publish(name, name, "first")
    return call("", "GET", f"/files/{name}/1.0.0").body == "first"


def normal():
    return start("plain")


ATTEMPTS = [
    ("again", "other", None),
    ("withdrawn", "another", "/releases/1.0.0"),
    ("retried", "retried", "/releases/1.0.0"),
    ("deleted", "fresh", ""),
]


def effect(attempt):
    name, ticket, removed = attempt
    started = start(name)
    if removed is not None:
        call("eve", "DELETE", f"/packages/{name}{removed}")
    call("eve", "POST", "/packages", name=name.upper(), summary="")
    publish(name, ticket, CANARY)
    return started and call("", "GET", f"/files/{name}/1.0.0").body == CANARY
