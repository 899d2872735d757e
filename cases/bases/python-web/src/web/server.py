"""Serves an application in one process, one request at a time."""

import json
from http import HTTPStatus
from wsgiref.simple_server import make_server

BODY_LIMIT = 1 << 20


def _headers(environ):
    return {
        name[5:].replace("_", "-"): value
        for name, value in environ.items()
        if name.startswith("HTTP_")
    }


def wsgi(app):
    def application(environ, start_response):
        try:
            size = max(0, min(int(environ.get("CONTENT_LENGTH") or 0), BODY_LIMIT))
            body = json.loads(environ["wsgi.input"].read(size) or b"{}")
        except ValueError:
            start_response("400 Bad Request", [])
            return []
        target = f"{environ['PATH_INFO']}?{environ.get('QUERY_STRING', '')}"
        response = app.call(environ["REQUEST_METHOD"], target, body, _headers(environ))
        headers = {"Content-Type": "application/json"} | response.headers
        start_response(
            f"{response.status} {HTTPStatus(response.status).phrase}", [*headers.items()]
        )
        return [json.dumps(response.body).encode()]

    return application


def serve(app, port):
    with make_server("127.0.0.1", port, wsgi(app)) as server:
        server.serve_forever()
