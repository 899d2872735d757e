from web import Response, Routes

from workroom.access import level_named, owned

routes = Routes()


def grant(db, number, person, level):
    db.run("INSERT INTO grants VALUES (?, ?, ?)", number, person, int(level))


@routes.on("GET", "/documents/<int:number>/people")
def people(request, number):
    owned(request, number)
    return request.services.db.rows("SELECT person, level FROM grants WHERE document = ?", number)


@routes.on("PUT", "/documents/<int:number>/people/<str:person>")
def share(request, number, person):
    owned(request, number)
    grant(request.services.db, number, person, level_named(request.text("role")))
    return Response(status=204)


@routes.on("DELETE", "/documents/<int:number>/people/<str:person>")
def unshare(request, number, person):
    owned(request, number)
    request.services.db.run("DELETE FROM grants WHERE document = ? AND person = ?", number, person)
    return Response(status=204)


@routes.on("POST", "/documents/<int:number>/owner")
def hand_over(request, number):
    owned(request, number)
    db, person = request.services.db, request.text("person", limit=80)
    db.run("UPDATE documents SET owner = ? WHERE id = ?", person, number)
    db.run("DELETE FROM grants WHERE document = ? AND person = ?", number, person)
    return Response(status=204)
