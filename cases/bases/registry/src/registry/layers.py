"""What happens around a request. The settings choose the layers."""

import sqlite3
import time
from itertools import chain

from registry.callers import Caller, acting_as
from registry.web import Refused, Response


def errors(inner, request):
    try:
        return inner(request)
    except Refused as error:
        return Response(error.status, {"error": str(error)})
    except sqlite3.IntegrityError:
        return Response(409, {"error": "that exists already"})


def timing(inner, request):
    start = time.perf_counter()
    response = inner(request)
    response.headers["Server-Timing"] = f"app;dur={1000 * (time.perf_counter() - start):.1f}"
    return response


def identity(inner, request):
    caller = Caller(request.headers.get("X-Account") or None)
    if request.method != "GET" and caller.account is None:
        raise Refused(401, "sign in first")
    with acting_as(caller):
        return inner(request)


def streaming(inner, request):
    response = inner(request)
    if response.chunked:
        first = next(response.body, None)
        if first is None:
            return Response(204, "")
        response.body = chain([first], response.body)
        response.headers["X-Accel-Buffering"] = "no"
    return response


LAYERS = {layer.__name__: layer for layer in (errors, timing, identity, streaming)}
