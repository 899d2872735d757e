"""Secrets that the user declares, by naming the variables that hold them."""

import os
from collections.abc import Iterable

from tallygate.core.errors import UsageError
from tallygate.core.secrets.detection import find_secrets

SECRET_NAMES_VARIABLE = "TALLYGATE_SECRET_ENV"
SHORTEST_VALUE = 8


def declared_names(listed: str | None = None) -> list[str]:
    """The variables named here or in $TALLYGATE_SECRET_ENV, with commas or spaces between."""
    text = f"{listed or ''} {os.environ.get(SECRET_NAMES_VARIABLE, '')}"
    names = sorted(set(text.replace(",", " ").split()))
    # Names are shown and recorded, and `--secret-env $TOKEN` is an easy slip.
    if not all(name.isidentifier() and not find_secrets(name) for name in names):
        raise UsageError(
            "a secret variable's name is not a name", "Give its name, without $, and not its value."
        )
    return names


def declared_values(names: Iterable[str] = ()) -> dict[str, str]:
    """Those that are set, and long enough not to occur by chance.

    It never fails, since every output asks for them, an error message too.
    """
    listed = os.environ.get(SECRET_NAMES_VARIABLE, "").replace(",", " ").split()
    values = {name: os.environ.get(name, "").strip() for name in [*names, *listed]}
    return {name: value for name, value in values.items() if len(value) >= SHORTEST_VALUE}
