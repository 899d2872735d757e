"""The key with which a person signs approvals. It is never the one that signs evidence."""

import os
import sys
from getpass import getpass
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from platformdirs import user_config_path

from tallygate.core.errors import UsageError
from tallygate.core.files import read_input, write_atomically
from tallygate.core.text import decode
from tallygate.evidence.keys import LARGEST_KEY, trusted_keys
from tallygate.producers.approvals.record import public_line

KEY_VARIABLE = "TALLYGATE_APPROVER_KEY"

_HOW_TO_MAKE = "Run `tallygate init` in a terminal to make one."


def approver_key_path(given: Path | None = None) -> Path:
    name = given or os.environ.get(KEY_VARIABLE)
    return Path(name).expanduser() if name else user_config_path("tallygate") / "approver-key.pem"


def create_approver_key(path: Path, *, ask: bool) -> Ed25519PrivateKey:
    """With `ask` it offers a passphrase, which keeps an agent from using the key."""
    passphrase = ""
    if ask:
        passphrase = getpass("Passphrase for your approver key (empty for none): ")
        if passphrase and passphrase != getpass("Again: "):
            raise UsageError("the passphrases differ", "Run the command again.")
    key = Ed25519PrivateKey.generate()
    encryption = (
        serialization.BestAvailableEncryption(passphrase.encode())
        if passphrase
        else serialization.NoEncryption()
    )
    data = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, encryption
    )
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as stream:
        stream.write(data)
    write_atomically(path.with_suffix(".pub"), f"{public_line(key)}\n".encode())
    return key


def load_approver_key(path: Path) -> Ed25519PrivateKey:
    if not path.is_file():
        raise UsageError(f"there is no approver key at {path}", _HOW_TO_MAKE)
    data = decode(read_input(path, LARGEST_KEY)).encode()
    is_ssh = b"OPENSSH PRIVATE KEY" in data
    load = serialization.load_ssh_private_key if is_ssh else serialization.load_pem_private_key
    try:
        try:
            key = load(data, None)
        except TypeError:
            if not sys.stdin.isatty():
                raise UsageError(
                    f"{path} has a passphrase", "Ask a person to run this in a terminal."
                ) from None
            key = load(data, getpass(f"Passphrase for {path}: ").encode())
    except UnsupportedAlgorithm as error:
        raise UsageError(
            f"{path} cannot be opened: {error}",
            "An OpenSSH key with a passphrase needs `pip install bcrypt`.",
        ) from error
    except (ValueError, TypeError) as error:
        raise UsageError(
            f"{path} is not a private key that can be opened",
            "Check the passphrase, or run `tallygate init` to make a key.",
        ) from error
    if not isinstance(key, Ed25519PrivateKey):
        raise UsageError(f"{path} is not an ed25519 key", _HOW_TO_MAKE)
    automatic = {each.keyval["public"] for each in trusted_keys([])}
    if key.public_key().public_bytes_raw().hex() in automatic:
        raise UsageError(
            f"{path} is the key that signs evidence with nobody present, so it cannot approve",
            "Run `tallygate init` to make an approver key.",
        )
    return key
