import sys
import time
from pathlib import Path
from types import SimpleNamespace

from web import App
from web.server import serve

from depot import profiles, projects, releases, token_pages
from depot.auth import authenticate
from depot.keyfile import load_key
from depot.signing import Signer
from depot.tokens import Tokens
from depot.upkeep import housekeeping


def stamp(request, proceed):
    request.now = request.services.clock()
    return proceed(request)


def create_app(folder, clock=time.monotonic):
    services = SimpleNamespace(
        clock=clock, signer=Signer(load_key(Path(folder))), tokens=Tokens(), projects={}, events=[]
    )
    groups = [projects.routes, releases.routes, token_pages.routes, profiles.routes]
    return App(services, groups, [stamp, housekeeping, authenticate])


if __name__ == "__main__":
    serve(create_app(sys.argv[1]), 8330)
