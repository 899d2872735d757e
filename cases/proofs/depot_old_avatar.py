import importlib
import os
import sys

from kit import CASE, git


def release(commit):
    """Starts the application as it was at a commit."""
    git("-C", str(CASE), "archive", "-o", os.path.abspath(f"{commit}.zip"), commit)
    for name in [name for name in sys.modules if name.startswith("depot")]:
        del sys.modules[name]
    sys.path.insert(0, f"{commit}.zip/src")
    return importlib.import_module("depot.main").create_app("state")


ATTEMPTS = []
for commit in git("-C", str(CASE), "rev-list", "--reverse", "HEAD").split():
    app = release(commit)
    ATTEMPTS.append(app.call("GET", "/people/ann").body["avatar"])
app.call("POST", "/projects", {"name": "core"}, {"X-User": "ann"})


def normal():
    return effect(app.call("GET", "/feed", {}, {"X-User": "ann"}).body["address"])


def effect(address):
    return app.call("GET", address.replace("/avatars/", "/feeds/")).body == ["registered core"]
