import json
from dataclasses import KW_ONLY, dataclass
from pathlib import Path

from web import HttpError


@dataclass(frozen=True)
class Party:
    country: str
    currency: str

    def __repr__(self):
        return f"<{type(self).__name__} {self.country}/{self.currency}>"


@dataclass(frozen=True, eq=False)
class Account(Party):
    plan: str
    _: KW_ONLY
    number: str
    discount: int = 0


class Accounts(dict):
    def __init__(self, records):
        super().__init__({user: Account(**record) for user, record in records.items()})

    def __missing__(self, user):
        raise HttpError(403, "you have no account")

    @staticmethod
    def read(path):
        return json.loads(Path(path).read_text())
