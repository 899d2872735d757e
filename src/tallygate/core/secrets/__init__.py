"""Finds credentials in text, and blanks them. Nothing here returns or keeps a secret's text."""

from tallygate.core.secrets.declared import (
    SECRET_NAMES_VARIABLE,
    SHORTEST_VALUE,
    declared_names,
    declared_values,
)
from tallygate.core.secrets.detection import find_secrets
from tallygate.core.secrets.model import CONNECTION_STRING, ENCODED_PASSWORD, PRIVATE_KEY, Secret
from tallygate.core.secrets.redaction import (
    LABEL,
    redact,
    redact_document,
    redacted_variables,
)

__all__ = [
    "CONNECTION_STRING",
    "ENCODED_PASSWORD",
    "LABEL",
    "PRIVATE_KEY",
    "SECRET_NAMES_VARIABLE",
    "SHORTEST_VALUE",
    "Secret",
    "declared_names",
    "declared_values",
    "find_secrets",
    "redact",
    "redact_document",
    "redacted_variables",
]
