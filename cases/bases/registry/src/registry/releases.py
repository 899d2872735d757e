"""Publishing and downloading. A client repeats its ticket when it retries an upload."""

from registry.callers import current
from registry.web import Refused, Response


def publish(app, request, name, version):
    package = app.catalogue.maintained(name)
    content = request.text("content", ".+")
    if len(content) > app.settings["uploads"]["largest"]:
        raise Refused(413, "the content is too large")
    if app.store.releases.where(package=package["id"], version=version, withdrawn=False):
        raise Refused(409, "that version is published")
    app.store.uploads.put(
        account=current().account,
        ticket=request.text("ticket", r"\w{1,40}"),
        name=package["name"],
        version=version,
        content=content,
    )
    if not app.store.files.where(name=package["name"], version=version):
        raise Refused(409, "that ticket was for another upload")
    app.store.releases.put(package=package["id"], version=version, withdrawn=False)
    return Response(201, {"version": version})


def withdraw(app, request, name, version):
    package = app.catalogue.maintained(name)
    app.store.releases.change({"withdrawn": True}, package=package["id"], version=version)
    return Response(204)


def download(app, request, name, version):
    package = app.catalogue.find(name)
    for file in app.store.files.where(name=package["name"], version=version):
        return Response(200, file["content"])
    raise Refused(404, "no such version")
