import json
import logging
import logging.config
from collections import deque

from courier.settings import FOLDER

RECENT = deque(maxlen=500)
_hidden = set()
log = logging.getLogger("courier.requests")


def mask(text):
    for word in _hidden:
        text = text.replace(word, "[hidden]")
    return text


class Masked(logging.Formatter):
    def formatMessage(self, record):
        return mask(super().formatMessage(record))

    def formatException(self, ei):
        return mask(super().formatException(ei))

    def formatStack(self, stack_info):
        return mask(super().formatStack(stack_info))


class Recent(logging.Handler):
    def emit(self, record):
        RECENT.append(self.format(record))


def configure(name, hidden):
    _hidden.update(hidden)
    logging.config.dictConfig(json.loads((FOLDER / name).read_text()))


def access_log(request, proceed):
    response = proceed(request)
    log.info("%s %s %d", request.method, request.route.template, response.status)
    return response
