"""A server on loopback that answers as GitHub's documentation says, for one repository."""

import base64
import gzip
import io
import json
import re
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

TOKEN = "token-of-the-job"
HOME = "https://forge.example/acme/shop"
BOT = {"login": "github-actions[bot]", "type": "Bot"}
# Far fewer than a client asks for, so that every list has several pages.
PAGE = 2


def person(login):
    return {"login": login, "type": "User"}


def commit_by(author, committer=None, parents=1):
    return {
        "author": person(author),
        "committer": person(committer or author),
        "parents": [{}] * parents,
        "commit": {"verification": {"verified": committer == "web-flow"}},
    }


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return data.getvalue()


class GitHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.pull, self.user = None, None
        self.reviews, self.comments, self.uploads, self.runs, self.reruns = [], [], [], [], []
        self.commits = [commit_by("author")] * 3
        self.artifacts, self.requests, self.credentials = [], [], []
        self.permissions = {
            "pull-requests": "write",
            "security-events": "write",
            "actions": "write",
        }
        # Answers that come before the real one, by a part of the request's line.
        self.troubles = []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def review(self, login, body, state="APPROVED", editor=None, **fields):
        number = len(self.reviews)
        review = {
            "id": number,
            "node_id": f"PRR_{number}",
            "user": person(login),
            "body": body,
            "state": state,
            "commit_id": self.pull["head"]["sha"],
            "html_url": f"{HOME}/pull/7#pullrequestreview-{number}",
            "submitted_at": f"2026-03-01T10:00:{number:02}Z",
            "editor": editor,
        }
        self.reviews.append(review | fields)

    def routes(self):
        """The method and path, the permission that they need, and the answer."""
        return [
            ("GET pulls/7", "pull-requests", lambda _: self.pull),
            ("GET pulls/7/reviews", "pull-requests", lambda _: self.reviews),
            (r"GET commits/\w+/pulls", "pull-requests", lambda _: [self.pull]),
            (r"GET compare/\w{40}\.\.\.\w{40}", None, lambda _: ("commits", self.commits)),
            ("POST /graphql", "pull-requests", self.graphql),
            ("GET /user", None, lambda _: self.user or 403),
            ("GET issues/7/comments", "pull-requests", lambda _: self.comments),
            ("POST issues/7/comments", "pull-requests", self.add_comment),
            (r"PATCH issues/comments/(\d+)", "pull-requests", self.edit_comment),
            ("POST code-scanning/sarifs", "security-events", self.add_upload),
            (r"GET code-scanning/sarifs/(\d+)", "security-events", self.upload_status),
            ("GET actions/workflows/5/runs", "actions", lambda _: ("workflow_runs", self.runs)),
            (r"POST actions/runs/(\d+)/rerun", "actions", self.rerun),
            (r"GET actions/runs/\d+/artifacts", "actions", self.list_artifacts),
            (r"GET actions/artifacts/(\d+)/zip", "actions", lambda _, n: self.artifacts[int(n)]),
        ]

    def graphql(self, given):
        (review,) = (each for each in self.reviews if each["node_id"] == given["variables"]["id"])
        editor = review["editor"] and {"login": review["editor"]}
        edited = editor and "2026-03-02T10:00:00Z"
        return {
            "data": {"node": {"body": review["body"], "editor": editor, "lastEditedAt": edited}}
        }

    def add_comment(self, given):
        if len(given["body"]) > 65_536:
            return 422
        self.comments.append({"id": len(self.comments), "user": self.user or BOT} | given)
        return self.comments[-1]

    def edit_comment(self, given, number):
        self.comments[int(number)] |= given
        return self.comments[int(number)]

    def add_upload(self, given):
        if not re.fullmatch(r"refs/(heads/.+|tags/.+|pull/\d+/(head|merge))", given["ref"]):
            return 400
        (run,) = json.loads(gzip.decompress(base64.b64decode(given["sarif"])))["runs"]
        self.uploads.append(given | {"run": run})
        return {"id": str(len(self.uploads) - 1)}

    def upload_status(self, _, number):
        if self.uploads[int(number)]["run"]["invocations"][0]["executionSuccessful"]:
            return {"processing_status": "complete", "errors": None}
        return {"processing_status": "failed", "errors": ["unsuccessful execution"]}

    def rerun(self, _, number):
        self.reruns.append(int(number))
        return {}

    def list_artifacts(self, _):
        listed = [
            {"id": at, "name": f"tallygate-{at}", "created_at": f"2026-03-01T11:00:0{at}Z"}
            for at in range(len(self.artifacts))
        ]
        return "artifacts", listed


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        server, address = self.server, urlsplit(self.path)
        line = f"{self.command} {address.path.removeprefix('/repos/acme/shop/')}"
        given = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
        server.requests.append(line)
        server.credentials.append(self.headers.get_all("Authorization"))
        for trouble in server.troubles:
            if trouble[0] in line:
                server.troubles.remove(trouble)
                return self.reply(*trouble[1:])
        if self.headers["Authorization"] != f"Bearer {TOKEN}":
            return self.reply(401, {"message": "Bad credentials"})
        for pattern, permission, respond in server.routes():
            if found := re.fullmatch(pattern, line):
                enough = ("read", "write") if line.startswith(("GET", "POST /gr")) else ("write",)
                is_allowed = not permission or server.permissions.get(permission) in enough
                return self.send(respond(given, *found.groups()) if is_allowed else 403, address)
        return self.reply(404, {"message": "Not Found"})

    do_GET = do_POST = do_PATCH = answer

    def send(self, answer, address):
        if isinstance(answer, int):
            return self.reply(answer, {"message": "Resource not accessible by integration"})
        if not isinstance(answer, list | tuple):
            return self.reply(200, answer)
        key, entries = answer if isinstance(answer, tuple) else (None, answer)
        query = dict(parse_qsl(address.query))
        page = int(query.get("page", 1))
        part = entries[(page - 1) * PAGE : page * PAGE]
        following = f"{self.server.url}{address.path}?{urlencode(query | {'page': page + 1})}"
        headers = {"Link": f'<{following}>; rel="next"'} if entries[page * PAGE :] else {}
        return self.reply(200, {key: part} if key else part, headers)

    def reply(self, status, document, headers=None):
        data = document if isinstance(document, bytes) else json.dumps(document).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(data), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
