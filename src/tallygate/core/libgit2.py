"""pygit2, ready for reading objects. Import it from here, and only where it is used."""

import os

# On import pygit2 looks for CA certificates, and fails if the machine has none. Nothing here
# uses the network, so any folder will do.
_certificates = os.environ.get("SSL_CERT_DIR")
os.environ["SSL_CERT_DIR"] = os.path.dirname(__file__)  # noqa: PTH120
try:
    import pygit2
finally:
    del os.environ["SSL_CERT_DIR"]
    if _certificates is not None:
        os.environ["SSL_CERT_DIR"] = _certificates

# The user's and the system's git settings play no part.
for _level in ("SYSTEM", "XDG", "GLOBAL"):
    pygit2.settings.search_path[pygit2.enums.ConfigLevel[_level]] = ""

# Every producer reads the changed files, so those are kept too. Left to itself the library keeps
# 256 MB of commits and trees, though a walk through history meets each only once or twice.
pygit2.settings.cache_object_limit(pygit2.enums.ObjectType.BLOB, 512 * 2**10)
pygit2.settings.cache_max_size(32 * 2**20)

__all__ = ["pygit2"]
