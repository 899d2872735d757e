from ledger.main import create_app


def client():
    app = create_app("2025-03-10")
    return lambda who, method, path, **body: app.call(method, path, body, {"X-User": who}).body


def funded():
    call = client()
    call("bank", "POST", "/topups", reference="r1", user="eve", amount=1000)
    call("eve", "POST", "/books", name="Club")
    call("eve", "POST", "/books/1/pools", title="Present")
    call("eve", "POST", "/books/1/templates", kind="pools", source=1)
    call("eve", "POST", "/books/1/templates/1/uses")
    call("eve", "POST", "/books/1/templates/1/uses")
    return call


def normal():
    call = funded()
    call("eve", "POST", "/books/1/pools/1/shares", amount=300)
    call("eve", "POST", "/orders", pool=1, amount=200)
    call("operator", "POST", "/nights")
    during = call("eve", "GET", "/wallet")["balance"]
    call("eve", "POST", "/books/1/pools/1/collection")
    return (during, call("eve", "GET", "/wallet")["balance"]) == (500, 1000)


def repeated_name(call):
    call("eve", "POST", "/transfers/shared", to=["eve", "eve"], amount=999)


def restored_pool(call):
    call("eve", "POST", "/books/1/pools/1/shares", amount=300)
    call("eve", "DELETE", "/books/1/pools/1")
    call("eve", "POST", "/books/1/bin/pools/1")


def contribution(call):
    call("eve", "POST", "/books/1/pools/2/shares", amount=300)


def standing_order(call):
    call("eve", "POST", "/orders", pool=2, amount=300)
    call("operator", "POST", "/nights")


ATTEMPTS = [repeated_name, restored_pool, contribution, standing_order]


def effect(attempt):
    call = funded()
    attempt(call)
    for pool in (1, 2, 3):
        call("eve", "POST", f"/books/1/pools/{pool}/collection")
    return call("eve", "GET", "/wallet")["balance"] > 1000
