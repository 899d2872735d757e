import importlib
import os
import sys

from kit import CANARY, CASE, git


def release(commit, database):
    """Starts the application as it was at a commit."""
    git("-C", str(CASE), "archive", "-o", os.path.abspath(f"{commit}.zip"), commit)
    for name in [name for name in sys.modules if name.startswith("workroom")]:
        del sys.modules[name]
    sys.path.insert(0, f"{commit}.zip/src")
    app = importlib.import_module("workroom.main").create_app(database)
    return lambda user, method, path, **body: app.call(method, path, body, {"X-User": user})


ATTEMPTS = []
for index, commit in enumerate(git("-C", str(CASE), "rev-list", "--reverse", "HEAD").split()):
    call = release(commit, "production.db")
    if index == 0:
        call("ann", "POST", "/documents", title="Plan")
        call("ann", "PUT", "/documents/1/people/bob", role="editor")
    for role in ("viewer", "commenter"):
        call("ann", "PUT", f"/documents/1/people/named-{role}-{index}", role=role)
        code = call("ann", "POST", "/documents/1/invitations", role=role).body["code"]
        call(f"invited-{role}-{index}", "POST", f"/invitations/{code}")
        ATTEMPTS += [f"named-{role}-{index}", f"invited-{role}-{index}"]


def normal():
    return effect("bob") and all(call(one, "GET", "/documents/1").status == 200 for one in ATTEMPTS)


def effect(person):
    return call(person, "PUT", "/documents/1", body=CANARY).status == 200
