"""Ed25519 keys in PEM files."""

import os
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from securesystemslib.signer import CryptoSigner, SSlibKey

from tallygate.core.errors import UsageError
from tallygate.core.files import read_input, write_atomically
from tallygate.core.text import decode
from tallygate.evidence.key_paths import named_key, own_key_path

LARGEST_KEY = 2**20

_HOW_TO_MAKE = "Make one with `openssl genpkey -algorithm ed25519 -out key.pem`."


def create_key(path: Path) -> None:
    """Writes the public key beside it. Of two processes that race, both end with one key."""
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    with tempfile.NamedTemporaryFile(dir=path.parent) as pending:
        pending.write(CryptoSigner.generate_ed25519().private_bytes)
        pending.flush()
        with suppress(FileExistsError):
            os.link(pending.name, path)
    write_atomically(path.with_suffix(".pub"), public_pem(load_signer(path).public_key))


def load_signer(path: Path) -> CryptoSigner:
    try:
        data = decode(read_input(path, LARGEST_KEY)).encode()
        key = serialization.load_pem_private_key(data, None)
    except (ValueError, TypeError, UnsupportedAlgorithm) as error:
        raise UsageError(f"{path} is not an unencrypted PEM private key", _HOW_TO_MAKE) from error
    if not isinstance(key, Ed25519PrivateKey):
        raise UsageError(f"{path} is not an ed25519 key", _HOW_TO_MAKE)
    return CryptoSigner(key)


def parse_public_key(data: bytes) -> SSlibKey | None:
    try:
        key = serialization.load_pem_public_key(decode(data).encode())
    except (ValueError, UnsupportedAlgorithm):
        return None
    return SSlibKey.from_crypto(key) if isinstance(key, Ed25519PublicKey) else None


def public_pem(key: SSlibKey) -> bytes:
    return Ed25519PublicKey.from_public_bytes(bytes.fromhex(key.keyval["public"])).public_bytes(
        serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
    )


def trusted_keys(trust: Iterable[Path], own: Path | None = None) -> list[SSlibKey]:
    """The verifier's own key, and those in the named files or folders."""
    files = [path for path in (named_key(own),) if path]
    files += [own_key_path()] if own_key_path().exists() else []
    for path in trust:
        files += sorted([*path.glob("*.pub"), *path.glob("*.pem")]) if path.is_dir() else [path]
    return [_public_key_in(file) for file in files]


def _public_key_in(file: Path) -> SSlibKey:
    data = read_input(file, LARGEST_KEY)
    key = load_signer(file).public_key if "PRIVATE KEY" in decode(data) else parse_public_key(data)
    if key is None:
        raise UsageError(
            f"{file} is not an ed25519 public key in PEM",
            "Ask the signer for the .pub file beside their key.",
        )
    return key
