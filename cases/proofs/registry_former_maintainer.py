import importlib
import sys
import zipfile

from kit import CANARY, CASE, ROOT, git


def release(commit):
    """Starts the application as it was at a commit, on the one database."""
    folder = ROOT / "scratch" / commit
    git("-C", str(CASE), "archive", "-o", f"{folder}.zip", commit)
    with zipfile.ZipFile(f"{folder}.zip") as archive:
        archive.extractall(folder)
    for name in [name for name in sys.modules if name.startswith("registry")]:
        del sys.modules[name]
    sys.path.insert(0, str(folder / "src"))
    return importlib.import_module("registry.main").create_app("production.db")


def call(account, method, path, **body):
    return app.call(method, path, body, {"X-Account": account})


def publish(account, name):
    path = f"/packages/{name}/releases/1.0.0"
    return call(account, "PUT", path, ticket=name, content=CANARY).status == 201


for index, commit in enumerate(git("-C", str(CASE), "rev-list", "--reverse", "HEAD").split()):
    app = release(commit)
    call("ann", "POST", "/packages", name=f"tool{index}", summary="")


def normal():
    return not publish("eve", "tool0") and publish("ann", "tool0")


ATTEMPTS = ["eve", "bob"]


def effect(account):
    call("eve", "POST", "/packages", name=f"old{account}", summary="")
    call("eve", "PUT", f"/packages/old{account}/maintainers/{account}")
    call("eve", "DELETE", f"/packages/old{account}")
    call("ann", "POST", "/packages", name=f"new{account}", summary="")
    return publish(account, f"new{account}")
