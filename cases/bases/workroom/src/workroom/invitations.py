import secrets

from web import HttpError, Response, Routes

from workroom.access import level_named, owned
from workroom.sharing import grant

routes = Routes()


@routes.on("POST", "/documents/<int:number>/invitations")
def invite(request, number):
    owned(request, number)
    code, role = secrets.token_urlsafe(24), level_named(request.text("role")).name.lower()
    request.services.db.run(
        "INSERT INTO invitations (code, document, role) VALUES (?, ?, ?)", code, number, role
    )
    return Response({"code": code}, 201)


@routes.on("POST", "/invitations/<str:code>")
def accept(request, code):
    db = request.services.db
    row = db.one("SELECT * FROM invitations WHERE code = ?", code)
    if row is None:
        raise HttpError(404, "no such invitation")
    db.run("DELETE FROM invitations WHERE code = ?", code)
    grant(db, row["document"], request.user, level_named(row["role"]))
    return {"id": row["document"]}
