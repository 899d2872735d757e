from web import HttpError, Response, Routes

from workroom.access import Level, opened, owned

routes = Routes()


@routes.on("GET", "/documents")
def index(request):
    return request.services.db.rows(
        "SELECT id, title, words FROM documents WHERE owner = ? ORDER BY title", request.user
    )


@routes.on("POST", "/documents")
def create(request):
    db, title = request.services.db, request.text("title", limit=200)
    if db.one("SELECT 1 FROM documents WHERE owner = ? AND title = ?", request.user, title):
        raise HttpError(409, "you have a document of that title")
    cursor = db.run(
        "INSERT INTO documents (owner, title, body) VALUES (?, ?, ?)",
        request.user,
        title,
        request.text("body", ""),
    )
    return Response({"id": cursor.lastrowid}, 201)


@routes.on("GET", "/documents/<int:number>")
def show(request, number):
    document = opened(request, number, Level.VIEWER)
    tags = request.services.db.rows("SELECT tag FROM tags WHERE document = ?", number)
    return document | {"tags": [row["tag"] for row in tags]}


@routes.on("PUT", "/documents/<int:number>")
def edit(request, number):
    db, hooks = request.services.db, request.services.hooks
    document = opened(request, number, Level.EDITOR) | {"body": request.text("body")}
    hooks.fire("saving", request, document)
    db.run("UPDATE documents SET body = ? WHERE id = ?", document["body"], number)
    hooks.fire("saved", request, document)
    return {"id": number}


@routes.on("POST", "/documents/<int:number>/title")
def rename(request, number):
    db, title = request.services.db, request.text("title", limit=200)
    owned(request, number)
    if db.one("SELECT 1 FROM documents WHERE owner = ? AND title = ?", request.user, title):
        raise HttpError(409, "you have a document of that title")
    db.run("UPDATE documents SET title = ? WHERE id = ?", title, number)
    return {"id": number}


@routes.on("DELETE", "/documents/<int:number>")
def remove(request, number):
    request.services.hooks.fire("removing", request, owned(request, number))
    request.services.db.run("DELETE FROM documents WHERE id = ?", number)
    return Response(status=204)
