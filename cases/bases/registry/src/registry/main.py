"""Puts the service together."""

import tomllib
from pathlib import Path

from registry import feeds, packages, releases
from registry.catalogue import Catalogue
from registry.database import connect
from registry.layers import LAYERS
from registry.store import Store
from registry.web import App

SETTINGS = Path(__file__).resolve().parents[2] / "config/registry.toml"
PACKAGE = r"/packages/(?P<name>[\w-]+)"
VERSION = r"(?P<version>[0-9]+\.[0-9]+\.[0-9]+)"


def create_app(path, settings=SETTINGS):
    app = App()
    app.settings = tomllib.loads(Path(settings).read_text())
    app.store = Store(connect(path))
    app.catalogue = Catalogue(app.store, **app.settings["catalogue"])
    app.layers = [LAYERS[name] for name in app.settings["http"]["layers"]]
    app.route("GET", "/index", feeds.index)
    app.route("POST", "/packages", packages.create)
    app.route("GET", PACKAGE, packages.show)
    app.route("PATCH", PACKAGE, packages.shelve)
    app.route("DELETE", PACKAGE, packages.delete)
    app.route("PUT", PACKAGE + r"/maintainers/(?P<account>\w+)", packages.share)
    app.route("DELETE", PACKAGE + r"/maintainers/(?P<account>\w+)", packages.unshare)
    app.route("PUT", f"{PACKAGE}/releases/{VERSION}", releases.publish)
    app.route("DELETE", f"{PACKAGE}/releases/{VERSION}", releases.withdraw)
    app.route("GET", rf"/files/(?P<name>[\w-]+)/{VERSION}", releases.download)
    return app
