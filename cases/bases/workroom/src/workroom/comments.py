from web import Response, Routes

from workroom.access import Level, opened

routes = Routes()


@routes.on("GET", "/documents/<int:number>/comments")
def thread(request, number):
    opened(request, number, Level.VIEWER)
    return request.services.db.rows(
        "SELECT author, text FROM comments WHERE document = ? ORDER BY rowid", number
    )


@routes.on("POST", "/documents/<int:number>/comments")
def comment(request, number):
    opened(request, number, Level.COMMENTER)
    text = request.text("text", limit=2000)
    request.services.db.run("INSERT INTO comments VALUES (?, ?, ?)", number, request.user, text)
    return Response(status=201)
