import re
from dataclasses import dataclass, field

from web import HttpError, Response, Routes

routes = Routes(auth="person")
NAME = re.compile(r"[a-z][a-z0-9-]{1,40}")


@dataclass
class Project:
    name: str
    maintainers: set
    releases: dict = field(default_factory=dict)


def project_named(request, name):
    if name not in request.services.projects:
        raise HttpError(404, "no such project")
    return request.services.projects[name]


@routes.on("POST", "/projects")
def register(request):
    name = request.text("name")
    if not NAME.fullmatch(name) or name in request.services.projects:
        raise HttpError(409, "that name cannot be used")
    request.services.projects[name] = Project(name, {request.user})
    request.services.events.append((request.user, f"registered {name}"))
    return Response({"name": name}, 201)


@routes.on("GET", "/projects/<str:name>", auth="none")
def show(request, name):
    releases = project_named(request, name).releases
    return {"versions": [version for version, one in releases.items() if not one["yanked"]]}


@routes.on("PUT", "/projects/<str:name>/maintainers/<str:person>")
def add_maintainer(request, name, person):
    project = project_named(request, name)
    if request.user not in project.maintainers:
        raise HttpError(403, "you do not maintain it")
    project.maintainers.add(person)
    return Response(status=204)
