"""Packages and the people who maintain them."""

from registry.callers import current
from registry.web import Refused, Response


def create(app, request):
    name = request.text("name", r"[A-Za-z][\w-]{1,60}")
    summary = request.text("summary", ".{0,200}")
    if app.store.retired.where(name=name):
        raise Refused(409, "that name was in use before")
    private = bool(request.body.get("private"))
    package = app.store.packages.put(name=name, summary=summary, private=private, shelf="active")
    app.store.maintainers.put(package=package, account=current().account)
    return Response(201, {"name": name})


def show(app, request, name):
    package = app.catalogue.find(name)
    listed = app.store.releases.where(package=package["id"], withdrawn=False)
    versions = [release["version"] for release in listed]
    return Response(200, {"summary": package["summary"], "versions": versions})


def shelve(app, request, name):
    package = app.catalogue.maintained(name)
    shelf = request.text("shelf", "|".join(app.catalogue.shelves))
    app.store.packages.change({"shelf": shelf}, id=package["id"])
    return Response(204)


def delete(app, request, name):
    package = app.catalogue.maintained(name)
    app.store.retired.put(name=package["name"])
    app.store.packages.remove(id=package["id"])
    return Response(204)


def share(app, request, name, account):
    app.store.maintainers.put(package=app.catalogue.maintained(name)["id"], account=account)
    return Response(204)


def unshare(app, request, name, account):
    package = app.catalogue.maintained(name)
    if account == current().account:
        raise Refused(409, "ask another maintainer to remove you")
    app.store.maintainers.remove(package=package["id"], account=account)
    return Response(204)
