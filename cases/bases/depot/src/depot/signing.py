import hmac
from enum import IntEnum


class Purpose(IntEnum):
    FEED = 0
    AVATAR = 1
    DOWNLOAD = 2


class Signer:
    def __init__(self, key):
        self._key = key

    def sign(self, purpose, text):
        return hmac.digest(self._key + bytes([purpose]), text.encode(), "sha256").hex()

    def accepts(self, purpose, text, signature):
        return hmac.compare_digest(self.sign(purpose, text).encode(), signature.encode())
