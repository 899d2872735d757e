from dataclasses import dataclass, field
from urllib.parse import parse_qsl


class HttpError(Exception):
    def __init__(self, status, message):
        super().__init__(message)
        self.status = status


@dataclass
class Response:
    body: object = None
    status: int = 200
    headers: dict = field(default_factory=dict)


class Request:
    def __init__(self, method, target, body=None, headers=None):
        self.method = method.upper()
        self.path, _, query = target.partition("?")
        self.query = dict(parse_qsl(query))
        self.body = {} if body is None else body
        self.headers = {name.lower(): value for name, value in (headers or {}).items()}
        self.services = None
        self.route = None
        self.params = {}
        self.user = None

    def text(self, name, default=None, limit=10_000):
        value = self.body.get(name, default)
        if not isinstance(value, str) or len(value) > limit:
            raise HttpError(400, f"{name} must be text of at most {limit} characters")
        return value

    def number(self, name, default=None, low=0, high=10**9):
        value = self.body.get(name, default)
        if type(value) is not int or not low <= value <= high:
            raise HttpError(400, f"{name} must be a whole number from {low} to {high}")
        return value

    def texts(self, name):
        values = self.body.get(name, [])
        if not isinstance(values, list) or not all(isinstance(one, str) for one in values):
            raise HttpError(400, f"{name} must be a list of texts")
        return values
