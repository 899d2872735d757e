import secrets
from dataclasses import dataclass, field

from depot.scopes import Scope


@dataclass
class Token:
    owner: str
    scope: Scope
    expires: float
    parent: str | None = None
    revoked: bool = False
    id: str = field(default_factory=lambda: secrets.token_hex(12))
    secret: str = field(default_factory=secrets.token_urlsafe, repr=False)


class Tokens:
    def __init__(self):
        self._by_id = {}
        self._by_secret = {}

    def __iter__(self):
        return iter(list(self._by_id.values()))

    def add(self, token):
        self._by_id[token.id] = self._by_secret[token.secret] = token
        return token

    def drop(self, token):
        del self._by_id[token.id], self._by_secret[token.secret]

    def get(self, name):
        return self._by_id.get(name)

    def presented(self, secret):
        return self._by_secret.get(secret)

    def lineage(self, token):
        while token is not None:
            yield token
            token = self.get(token.parent)
