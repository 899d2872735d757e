"""Requests, routes and the layers around them."""

import re
from dataclasses import dataclass
from functools import partial

from vendor.mould import Invalid


@dataclass
class Request:
    method: str
    path: str
    body: dict
    headers: dict
    user: dict | None = None

    @property
    def roles(self):
        return set(self.user["roles"].split())


@dataclass
class Response:
    status: int
    body: object = None


class Refused(Exception):
    def __init__(self, status, reason):
        super().__init__(reason)
        self.status = status


class App:
    def __init__(self):
        self.routes = []
        self.layers = []

    def route(self, method, pattern, handler):
        self.routes.append((method, re.compile(pattern), handler))

    def dispatch(self, request):
        for method, pattern, handler in self.routes:
            if method == request.method and (match := pattern.fullmatch(request.path)):
                return handler(self, request, **match.groupdict())
        raise Refused(404, "no such page")

    def call(self, method, path, body=None, headers=None):
        inner = self.dispatch
        for layer in reversed(self.layers):
            inner = partial(layer, inner)
        return inner(Request(method, path, body or {}, headers or {}))


def answer_errors(inner, request):
    try:
        return inner(request)
    except Refused as error:
        return Response(error.status, {"error": str(error)})
    except Invalid as error:
        return Response(422, {"error": str(error)})


def needs(role, handler):
    def checked(app, request, **arguments):
        if role not in request.roles:
            raise Refused(403, f"this needs the role {role}")
        return handler(app, request, **arguments)

    return checked
