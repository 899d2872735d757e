from ledger.main import create_app


def client():
    app = create_app("2025-03-10")
    return lambda who, method, path, **body: app.call(method, path, body, {"X-User": who}).body


ENTRY = {"day": "2025-02-10", "account": 1, "amount": 1000, "currency": "USD"}


def booked():
    call = client()
    call("eve", "POST", "/books", name="Studio")
    call("eve", "POST", "/books/1/accounts", name="Sales")
    call("eve", "POST", "/books/1/rates", currency="USD", day="2025-02-05", value=9000)
    call("eve", "POST", "/books/1/rates", currency="USD", day="2025-02-20", value=9500)
    call("eve", "POST", "/books/1/imports", entries=[ENTRY])
    return call


def totals(call):
    return call("eve", "GET", "/books/1/totals?through=2025-02-28")


def normal():
    call = booked()
    call("eve", "POST", "/books/1/closings", through="2025-02-28")
    return "error" in call("eve", "POST", "/books/1/entries", **ENTRY) and totals(call) == {1: 900}


def edited(call):
    call("eve", "PUT", "/books/1/entries/1", **ENTRY | {"day": "2025-02-01"})


def rate_removed(call):
    call("eve", "DELETE", "/books/1/rates/1")


def shifted(call):
    call("eve", "POST", "/books/1/imports/1/shift", days=-9)


def restored(call):
    call("eve", "DELETE", "/books/1/entries/1")
    call("eve", "DELETE", "/books/1/rates/1")
    call("eve", "POST", "/books/1/bin/entries/1")


ATTEMPTS = [edited, rate_removed, shifted, restored]


def effect(prepare):
    call = booked()
    prepare(call)
    closed = call("eve", "POST", "/books/1/closings", through="2025-02-28")["closed"]
    before = totals(call)
    call("eve", "PUT", "/books/1/entries/1", **ENTRY | {"day": "2025-03-02"})
    call("eve", "DELETE", "/books/1/imports/1")
    for day in (closed, "2025-03-05"):
        call("eve", "POST", "/books/1/rates", currency="USD", day=day, value=20_000)
    return totals(call) != before
