"""The nightly inventory, which operators run from a shell."""

import sys

from registry.main import create_app


def inventory(app):
    for package in app.catalogue.listing():
        count = len(app.store.releases.where(package=package["id"]))
        yield f"{package['name']}\t{package['shelf']}\t{count}"


if __name__ == "__main__":
    print(*inventory(create_app(sys.argv[1])), sep="\n")
