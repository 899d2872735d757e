"""What a record holds, and who may write which part."""

import re

from vendor.mould import Field, Schema


def matching(pattern):
    def convert(value):
        if not re.fullmatch(pattern, value):
            raise ValueError(value)
        return value

    return convert


def amount(value):
    if type(value) is not int or not 0 <= value < 10**9:
        raise ValueError(value)
    return value


PLACEMENT = Schema(Field("login", matching("[a-z]{2,20}")), Field("team", matching("[a-z]{2,20}")))
RECORD = Schema(
    Field("name", matching(r"[^\d]{1,80}")),
    Field("email", matching(r"[^@\s]+@[^@\s]+")),
    Field("iban", matching("[A-Z]{2}[0-9A-Z]{13,32}")),
    Field("grade", amount),
    Field("salary", amount),
)
OWN_RECORD = RECORD.read_only("grade", "salary")
