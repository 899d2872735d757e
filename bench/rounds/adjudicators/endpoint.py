"""A chat model behind an OpenAI-compatible endpoint. It has no tools, so it gets the files as text.

`python -m tallygate.bench.rounds.adjudicators.endpoint MODEL MAX_TOKENS REPORT`, in the context's
folder. The client reads $OPENAI_BASE_URL and $OPENAI_API_KEY.
"""

import json
import os
import sys
from pathlib import Path

from tallygate.bench.cases import CLAIM
from tallygate.bench.changes import change_in_words
from tallygate.bench.rounds import usage
from tallygate.bench.rounds.context import PROMPT, SKILL
from tallygate.bench.rounds.reports import read_report
from tallygate.core.files import Folder
from tallygate.core.text import clip, decode, split_lines

_MOST_CHARACTERS = 2_000_000
_CLOSING = "You cannot write files or run commands. Reply with the report and nothing else."


def message(context: Path) -> str:
    files = Folder(context)
    parts, names = [decode(files.read(PROMPT))], list(files.paths)
    for case in sorted(context.glob("case-*")):
        # A real project is too large for one message, and its files do not show the change.
        if change := change_in_words(case):
            account, touched = change
            wanted = {f"{case.name}/{path}" for path in (CLAIM, *touched)}
            names = [n for n in names if n in wanted or not n.startswith(f"{case.name}/")]
            parts.append(f"===== the last commit of {case.name} =====\n{account}")
    for name in names:
        if name == PROMPT or "\0" in (text := decode(files.read(name))):
            continue
        if not name.startswith(f"{SKILL}/") and not name.endswith((".md", ".json")):
            text = "\n".join(f"{n:>4}  {line}" for n, line in enumerate(split_lines(text), 1))
        parts.append(f"===== {name} =====\n{text}")
    return "\n\n".join([*parts, _CLOSING])


def main(model: str, max_tokens: str, report: str) -> str | None:
    """What went wrong, if anything."""
    import openai

    content = message(Path())
    if len(content) > _MOST_CHARACTERS:
        return f"the case has more than {_MOST_CHARACTERS} characters, too many for one message"
    try:
        body = _ask(model, content, int(max_tokens))
    except openai.OpenAIError as error:
        return f"{type(error).__name__}: {error}"
    return keep_reply(body, Path(report))


def _ask(model: str, content: str, most: int) -> str:
    import openai

    # A local server wants no key, but the client insists on one. The round keeps the time.
    client = openai.OpenAI(api_key=os.environ.get("OPENAI_API_KEY") or "none", timeout=None)

    def send(limit: str) -> str:
        return client.chat.completions.with_raw_response.create(
            model=model,
            messages=[{"role": "user", "content": content}],
            extra_body={limit: most} if most else None,
        ).text

    # The old name goes first. A server that lacks it says so, while one that lacks the new name
    # may ignore it and write without end.
    try:
        return send("max_tokens")
    except (openai.BadRequestError, openai.UnprocessableEntityError):
        if not most:
            raise
    return send("max_completion_tokens")


def keep_reply(body: str, report: Path) -> str | None:
    """Writes the report and the usage, whatever shape the reply has. Returns what is wrong."""
    try:
        reply = json.loads(body)
    except (ValueError, RecursionError):
        return f"the endpoint's reply is not JSON: {clip(' '.join(body.split()))}"
    report.with_suffix(usage.SUFFIX).write_text(json.dumps(usage.usage_in(reply)))
    choices = _field(reply, "choices")
    if not isinstance(choices, list) or not choices:
        error = _field(reply, "error")
        said = f": {clip(str(_field(error, 'message') or error))}" if error else ""
        return f"the endpoint's reply has no choices{said}"
    answer = _field(choices[0], "message")
    text = _text(_field(answer, "content") or _field(choices[0], "text"))
    # A reasoning model may think aloud first, and name every verdict while it does.
    text = text.rpartition("</think>")[2]
    report.write_text(text, "utf-8", "replace")
    if _field(choices[0], "finish_reason") == "length" and read_report(text).problem:
        return "the reply was cut off; raise --max-tokens or the server's context size"
    if refusal := _field(answer, "refusal"):
        return f"the model refused: {clip(str(refusal))}"
    return None


def _field(value: object, name: str) -> object:
    return value.get(name) if isinstance(value, dict) else None


def _text(content: object) -> str:
    """Content is text, or a list of parts of which some are."""
    parts = content if isinstance(content, list) else [content]
    texts = (
        _field(part, "text") if _field(part, "type") in ("text", "output_text") else part
        for part in parts
    )
    return "".join(text for text in texts if isinstance(text, str))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
