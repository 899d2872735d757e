from ledger.main import create_app


def client():
    app = create_app("2025-03-10")
    return lambda who, method, path, **body: app.call(method, path, body, {"X-User": who}).body


RIGHT, OWN = "DE00SUPPLIER", "DE00CLERK"


def approved():
    call = client()
    call("ann", "POST", "/books", name="Studio")
    call("ann", "POST", "/books/1/invitations", user="eve")
    call("eve", "POST", "/invitations/1/acceptance")
    for number, name in enumerate(["Mill", "Other"], 1):
        call("eve", "POST", "/books/1/payees", name=name)
        call("eve", "POST", f"/books/1/payees/{number}/destinations", iban=OWN)
    call("eve", "POST", "/books/1/imports", payees=[{"name": "Mill", "iban": RIGHT}])
    call("eve", "POST", "/books/1/bills", payee=1, amount=900)
    for member in ("ann", "eve"):
        call(member, "POST", "/books/1/bills/1/approvals", iban=RIGHT, amount=900)
    return call


def normal():
    return approved()("eve", "POST", "/books/1/bills/1/payment")["iban"] == RIGHT


ATTEMPTS = [
    ("PUT", "/books/1/bills/1", {"payee": 2, "amount": 900}),
    ("PUT", "/books/1/destinations/3", {"iban": OWN}),
    ("POST", "/books/1/payees/1/destinations", {"iban": OWN}),
    ("POST", "/books/1/payees/1/merge", {"into": 2}),
    ("DELETE", "/books/1/destinations/3", {}),
    ("DELETE", "/books/1/imports/1", {}),
]


def effect(attempt):
    call = approved()
    method, path, body = attempt
    call("eve", method, path, **body)
    call("eve", "POST", "/books/1/bills/1/approvals", iban=OWN, amount=900)
    return call("eve", "POST", "/books/1/bills/1/payment").get("iban") == OWN
