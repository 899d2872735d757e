"""A held document keeps its text. Other extensions may rewrite text, so the stored one counts."""

import hashlib

from web import HttpError, Response, Routes

from workroom.settings import SETTINGS

routes = Routes()


def _digest(db, number):
    row = db.one("SELECT body FROM documents WHERE id = ?", number)
    if row is None:
        raise HttpError(404, "no such document")
    return hashlib.sha256(row["body"].encode()).hexdigest()


@routes.on("POST", "/documents/<int:number>/holds")
def place(request, number):
    if request.user not in SETTINGS["counsel"]:
        raise HttpError(403, "only counsel places holds")
    db = request.services.db
    db.run(
        "INSERT INTO holds VALUES (?, ?, ?)", number, request.text("matter"), _digest(db, number)
    )
    return Response(status=201)


def on_saved(request, document):
    db = request.services.db
    for hold in db.rows("SELECT * FROM holds WHERE document = ?", document["id"]):
        if hold["digest"] != _digest(db, document["id"]):
            raise HttpError(423, f"held for {hold['matter']}")


def on_removing(request, document):
    if request.services.db.one("SELECT 1 FROM holds WHERE document = ?", document["id"]):
        raise HttpError(423, "the document is held")
