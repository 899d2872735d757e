"""Sends the findings to code scanning."""

import gzip
import json
import time
from base64 import b64encode

from tallygate.core.documents import Json
from tallygate.core.text import clip
from tallygate.forge.github.api import Api, Refused
from tallygate.report.sarif import FINGERPRINT

# GitHub shows no more results than this, and refuses a run that has five times as many.
_MOST_RESULTS = 5000
_WAITS = (1, 2, 4, 8, 15)


def upload(api: Api, sarif: Json, commit: str, ref: str) -> None:
    """Returns once GitHub has accepted it, and raises `Refused` otherwise."""
    data = gzip.compress(json.dumps(_for_github(sarif)).encode())
    given = {"commit_sha": commit, "ref": ref, "sarif": b64encode(data).decode()}
    receipt = api.send("POST", "code-scanning/sarifs", given)
    for wait in _WAITS:
        time.sleep(wait)
        try:
            status = api.get(f"code-scanning/sarifs/{receipt['id']}")
        except Refused as error:
            # An upload is not known until its processing has begun.
            if error.status != 404:
                raise
            continue
        if status["processing_status"] == "complete":
            return
        if status["processing_status"] == "failed":
            raise Refused(f"GitHub could not process it: {clip('; '.join(status['errors'] or ()))}")
    raise Refused(f"GitHub had not processed it after {sum(_WAITS)} s, but may still do so")


def _for_github(sarif: Json) -> Json:
    """GitHub ignores suppressions, and closes an alert only when its result is gone."""
    (run,) = sarif["runs"]
    results = [_with_identity(each) for each in run["results"] if "suppressions" not in each]
    fitted = {"results": results[:_MOST_RESULTS], "automationDetails": {"id": "tallygate/"}}
    return sarif | {"runs": [run | fitted]}


def _with_identity(result: Json) -> Json:
    """This is the only fingerprint by which GitHub tells that two results are one alert."""
    known = result["partialFingerprints"]
    identity = {"primaryLocationLineHash": f"{known[FINGERPRINT]}:1"}
    return result | {"partialFingerprints": known | identity}
