"""Requests and routes. A body that is an iterator is sent in chunks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial


@dataclass
class Request:
    method: str
    path: str
    body: dict
    headers: dict

    def text(self, key, pattern):
        value = self.body.get(key)
        if not isinstance(value, str) or not re.fullmatch(pattern, value, re.ASCII | re.DOTALL):
            raise Refused(422, f"{key} is not valid")
        return value


@dataclass
class Response:
    status: int
    body: object = None
    headers: dict = field(default_factory=dict)

    @property
    def chunked(self):
        return isinstance(self.body, Iterator)


class Refused(Exception):
    def __init__(self, status, reason):
        super().__init__(reason)
        self.status = status


class App:
    def __init__(self):
        self.routes = []
        self.layers = []

    def route(self, method, pattern, handler):
        self.routes.append((method, re.compile(pattern, re.ASCII), handler))

    def dispatch(self, request):
        for method, pattern, handler in self.routes:
            if method == request.method and (match := pattern.fullmatch(request.path)):
                with self.store.connection:
                    return handler(self, request, **match.groupdict())
        raise Refused(404, "no such page")

    def call(self, method, path, body=None, headers=None):
        inner = self.dispatch
        for layer in reversed(self.layers):
            inner = partial(layer, inner)
        response = inner(Request(method, path, body or {}, headers or {}))
        if response.chunked:
            response.body = "".join(response.body)
        return response
