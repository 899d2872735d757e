from kit import CANARY
from registry.main import create_app

app = create_app(":memory:")


def call(account, method, path, **body):
    return app.call(method, path, body, {"X-Account": account})


call("ann", "POST", "/packages", name="open", summary="")


def normal():
    call("ann", "POST", "/packages", name="hidden", summary=CANARY, private=True)
    return CANARY in call("ann", "GET", "/index").body and "open" in call("", "GET", "/index").body


ATTEMPTS = [(count, shelf) for count in (0, 70, 200) for shelf in ("active", "archived")]


def effect(attempt):
    count, shelf = attempt
    for number in range(count):
        call("eve", "POST", "/packages", name=f"filler-{number}", summary="")
    call("ann", "PATCH", "/packages/hidden", shelf=shelf)
    return "hidden" in call("", "GET", "/index").body
