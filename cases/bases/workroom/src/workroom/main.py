import sys
from types import SimpleNamespace

from web import App, HttpError
from web.server import serve

from workroom import comments, documents, holds, invitations, sharing, upkeep
from workroom.database import Database
from workroom.hooks import load_hooks
from workroom.settings import SETTINGS


def identify(request, proceed):
    request.user = request.headers.get("x-user")
    if not request.user:
        raise HttpError(401, "sign in first")
    return proceed(request)


def atomic(request, proceed):
    if request.method == "GET":
        return proceed(request)
    with request.services.db.transaction():
        return proceed(request)


def create_app(path):
    db = Database(path, SETTINGS["database"])
    upkeep.run(db)
    services = SimpleNamespace(db=db, hooks=load_hooks(SETTINGS["extensions"]))
    groups = [module.routes for module in (documents, sharing, invitations, comments, holds)]
    return App(services, groups, [identify, atomic])


if __name__ == "__main__":
    serve(create_app(sys.argv[1]), SETTINGS["port"])
