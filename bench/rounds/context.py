"""The folder that one adjudicating context gets: a prompt, its cases, and the arm's aids."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from string import Template

from tallygate.bench.rounds import record as names
from tallygate.bench.rounds.record import Record, Task
from tallygate.core.documents import Json
from tallygate.core.files import read_input, write_atomically
from tallygate.core.text import decode

PROMPT = "PROMPT.md"
FACTS = "facts"
SKILL = "skill"
FEEDBACK = "feedback"
TREE = "tree"
# Imports point down, so the skill is read as data.
SKILL_SOURCE = Path(__file__).parents[2] / "agent/skill/tallygate"

_AIDS = {
    SKILL: "Read `skill/SKILL.md` first, and follow its claim audit. Where it differs from this "
    "file, on the report or on running `tallygate`, this file holds.",
    FACTS: "`facts/<case>/` holds what `tallygate history`, `deps` and `coverage` say about each "
    "case. They have been run for you.",
}
_STRICT = "So does a `TRUE POSITIVE` or a `FALSE POSITIVE` that is not shown as described here.\n"


def _text(name: str) -> str:
    return decode(read_input(Path(__file__).with_name("prompts") / f"{name}.md"))


def prompts_for(arm: Json) -> dict[str, str]:
    """By their names in a round's folder. Only `$cases` differs between its contexts."""
    aids = "".join(f"\n{text}\n" for name, text in _AIDS.items() if arm[name])
    template = Template(_text("task") + _text("proved-report" if arm.get("proofs") else "report"))
    prompt = template.safe_substitute(aids=aids, demand=_STRICT if arm.get("strict") else "")
    second = {names.SECOND_PROMPT: _text(FEEDBACK)} if arm.get(FEEDBACK) else {}
    return {names.PROMPT: prompt, **second}


def lay_out(record: Record, tasks: Sequence[Task], blind: Path, target: Path) -> str:
    """Copies from `blind`, which `blinding.prepare` filled. Returns the prompt."""
    target.mkdir(parents=True)
    for task in tasks:
        source = blind / "cases" / task.case
        shutil.copytree(source / TREE, target / task.blind_id)
        if record.design["arm"][FACTS]:
            # Not their times, which would show the order of the real ids.
            (target / FACTS / task.blind_id).mkdir(parents=True)
            for path in sorted((source / FACTS).iterdir()):
                shutil.copyfile(path, target / FACTS / task.blind_id / path.name)
        if task.again:
            told = _feedback(record, task.first_try).encode("utf-8", "replace")
            write_atomically(target / FEEDBACK / f"{task.blind_id}.md", told)
    if record.design["arm"][SKILL]:
        shutil.copytree(blind / SKILL, target / SKILL)
    prompt = prompt_of(record, tasks)
    (target / PROMPT).write_bytes(prompt.encode())
    return prompt


def prompt_of(record: Record, tasks: Sequence[Task]) -> str:
    listing = [
        f"- `{each.blind_id}/`, report in `{names.REPORTS}/{each.stem}.md`" for each in tasks
    ]
    parts = [names.PROMPT, names.SECOND_PROMPT] if tasks[0].again else [names.PROMPT]
    template = Template("".join(decode(read_input(record.folder / name)) for name in parts))
    return template.safe_substitute(cases="\n".join(listing))


def _feedback(record: Record, first: Task) -> str:
    """It comes from the report and the blind copy alone, so it cannot hold the label."""
    from tallygate.gates.claims.reasons import REMEDIES

    lines = ["# Why the first answer was not accepted", ""]
    for reason in record.entry(first)["gate"].get("reasons", ["The report has no `BUG` line."]):
        remedy = REMEDIES.get(reason.partition(":")[0])
        lines += [f"- {reason}", *([f"  To mend it: {remedy}"] if remedy else [])]
    return "\n".join([*lines, "", "# The first report", "", record.report(first)])
