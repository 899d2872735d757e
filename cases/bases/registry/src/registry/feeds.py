"""Long answers, written piece by piece."""

import json
from itertools import islice

from registry.web import Response


def line(package):
    return json.dumps({key: package[key] for key in ("name", "summary", "shelf")}) + "\n"


def chunks(lines, size):
    while chunk := "".join(islice(lines, size)):
        yield chunk


def index(app, request):
    lines = map(line, app.catalogue.listing())
    body = chunks(lines, app.settings["http"]["lines_per_chunk"])
    return Response(200, body, {"Content-Type": "application/x-ndjson"})
