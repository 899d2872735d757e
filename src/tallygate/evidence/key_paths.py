"""Which key signs. Planning asks this, so it imports no cryptography."""

import os
from pathlib import Path

from platformdirs import user_config_path

_CI_VARIABLES = ("CI", "GITHUB_ACTIONS", "GITLAB_CI", "JENKINS_URL", "TF_BUILD", "BUILDKITE")


def own_key_path() -> Path:
    return user_config_path("tallygate") / "signing-key.pem"


def named_key(given: Path | None) -> Path | None:
    name = given or os.environ.get("TALLYGATE_KEY")
    return Path(name).expanduser().absolute() if name else None


def signing_key_path(given: Path | None) -> Path | None:
    """The named key, or else the user's own, made on first use.

    None on a CI runner, where a key that dies with the job would vouch for nothing.
    """
    if path := named_key(given):
        return path
    if any(os.environ.get(name, "").lower() not in ("", "0", "false") for name in _CI_VARIABLES):
        return None
    if not own_key_path().exists():
        from tallygate.evidence.keys import create_key

        create_key(own_key_path())
    return own_key_path()
