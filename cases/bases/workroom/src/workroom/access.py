from enum import IntEnum

from web import HttpError


class Level(IntEnum):
    VIEWER = 1
    COMMENTER = 2
    EDITOR = 3


def level_named(role):
    try:
        return Level[role.upper()]
    except KeyError:
        raise HttpError(400, "no such role") from None


def owned(request, number):
    row = request.services.db.one(
        "SELECT * FROM documents WHERE id = ? AND owner = ?", number, request.user
    )
    if row is None:
        raise HttpError(404, "no such document")
    return dict(row)


def opened(request, number, level):
    row = request.services.db.one(
        """SELECT d.* FROM documents d
           LEFT JOIN grants g ON g.document = d.id AND g.person = ?
           WHERE d.id = ? AND (d.owner = ? OR g.level >= ?)""",
        request.user,
        number,
        request.user,
        int(level),
    )
    if row is None:
        raise HttpError(404, "no such document")
    return dict(row)
