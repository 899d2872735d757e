import json
import logging
from urllib.parse import urlencode
from urllib.request import urlopen

ADDRESS = "https://api.carrier.example"
log = logging.getLogger(__name__)


class CarrierError(Exception):
    pass


def post(url):
    with urlopen(url, b"", timeout=10) as reply:
        return json.load(reply)


class Carrier:
    def __init__(self, key, transport):
        self._key = key
        self._transport = transport

    def _ask(self, action, **fields):
        url = f"{ADDRESS}/{action}?{urlencode(fields | {'key': self._key})}"
        log.debug("asking %s", url)
        try:
            return self._transport(url)
        except OSError as error:
            raise CarrierError(f"{url}: {error}") from error

    def book(self, destination, grams):
        for attempt in (1, 2):
            try:
                return self._ask("book", to=destination, grams=grams)["label"]
            except CarrierError as error:
                log.error("booking failed on try %d: %s", attempt, error)
        return None

    def track(self, label):
        try:
            return self._ask("track", label=label)["state"]
        except CarrierError:
            log.warning("no tracking for %s", label, exc_info=True)
            return "unknown"

    def cancel(self, label):
        return self._ask("cancel", label=label)["cancelled"]
