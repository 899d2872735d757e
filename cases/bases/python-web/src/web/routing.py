import re
from dataclasses import dataclass
from functools import partial

from web.messages import HttpError, Request, Response

_KINDS = {"int": (r"[0-9]{1,12}", int), "str": (r"[^/]+", str)}
_PLACEHOLDER = re.compile(r"<(int|str):(\w+)>")


@dataclass
class Route:
    method: str
    template: str
    handler: object
    options: dict

    def match(self, request):
        pattern = _PLACEHOLDER.sub(lambda found: f"({_KINDS[found[1]][0]})", self.template)
        found = re.fullmatch(pattern, request.path)
        if not found or request.method != self.method:
            return None
        slots = zip(_PLACEHOLDER.findall(self.template), found.groups(), strict=True)
        return {name: _KINDS[kind][1](text) for (kind, name), text in slots}


class Routes(list):
    def __init__(self, **defaults):
        super().__init__()
        self.defaults = defaults

    def on(self, method, template, **options):
        def register(handler):
            self.append(Route(method, template, handler, self.defaults | options))
            return handler

        return register


class App:
    """Middleware is listed outermost first, and runs once the route is known."""

    def __init__(self, services, groups, middleware=()):
        self.services = services
        self.routes = [route for group in groups for route in group]
        self.chain = self._dispatch
        for layer in reversed(middleware):
            self.chain = partial(layer, proceed=self.chain)

    def call(self, method, target, body=None, headers=None):
        request = Request(method, target, body, headers)
        request.services = self.services
        try:
            if not isinstance(request.body, dict):
                raise HttpError(400, "the body must be an object")
            self._resolve(request)
            return self.chain(request)
        except HttpError as error:
            return Response({"error": str(error)}, error.status)

    def _resolve(self, request):
        for route in self.routes:
            params = route.match(request)
            if params is not None:
                request.route, request.params = route, params
                return
        raise HttpError(404, "no such page")

    def _dispatch(self, request):
        result = request.route.handler(request, **request.params)
        return result if isinstance(result, Response) else Response(result)
