import re

from web import HttpError, Response, Routes

from depot.auth import demand
from depot.projects import project_named
from depot.scopes import scope_for
from depot.signing import Purpose

routes = Routes(auth="token")
VERSION = re.compile(r"[0-9]{1,6}(\.[0-9]{1,6}){2}")


def _release(request, name, version):
    releases = project_named(request, name).releases
    if version not in releases:
        raise HttpError(404, "no such release")
    return releases[version]


@routes.on("PUT", "/projects/<str:name>/<str:version>")
def publish(request, name, version):
    demand(request.token.scope, scope_for("publish", [name]))
    project = project_named(request, name)
    if not VERSION.fullmatch(version) or version in project.releases:
        raise HttpError(409, "that version cannot be used")
    project.releases[version] = {"content": request.text("content"), "yanked": False}
    request.services.events.append((request.user, f"published {name} {version}"))
    return Response(status=201)


@routes.on("POST", "/yank")
def yank(request):
    targets = [text.partition("==")[::2] for text in request.texts("releases")]
    if request.token.scope < scope_for("yank", [name for name, _ in targets]):
        raise HttpError(403, "the token does not reach that far")
    for release in [_release(request, *target) for target in targets]:
        release["yanked"] = True
    return {"yanked": len(targets)}


@routes.on("GET", "/projects/<str:name>/<str:version>")
def link(request, name, version):
    demand(request.token.scope, scope_for("download", [name]))
    _release(request, name, version)
    signature = request.services.signer.sign(Purpose.DOWNLOAD, f"{name}/{version}")
    return {"address": f"/files/{name}/{version}/{signature}"}


@routes.on("GET", "/files/<str:name>/<str:version>/<str:signature>", auth="none")
def download(request, name, version, signature):
    if not request.services.signer.accepts(Purpose.DOWNLOAD, f"{name}/{version}", signature):
        raise HttpError(404, "no such file")
    return _release(request, name, version)["content"]
