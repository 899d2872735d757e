"""Install or remove the git hooks, the agents' hooks and the skill.

With no target it sets up git, and each agent's host that it finds on this machine or in the
project. Hooks and settings that are already there keep working, and a second run changes nothing.
Hermes gets only the skill.
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from tallygate.agent import skill
from tallygate.agent.hooks import scripts, settings
from tallygate.agent.hooks.launching import link_for_shared_files
from tallygate.agent.places import PLACES, Scope, is_in_use
from tallygate.cli.arguments import add_repo, emit
from tallygate.core.documents import Json, without_empty
from tallygate.core.errors import EXIT_USAGE, UsageError
from tallygate.core.git import Repo
from tallygate.core.progress import say
from tallygate.report.terminal import Row

EXAMPLE = """\
tallygate install git claude
tallygate install --user --only skill
tallygate install --remove"""

_TARGETS = ("git", *PLACES)

Step = tuple[str, str, Callable[[], list[Path]], str]
"""Target, part, what to run, and what the user must still do."""


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("targets", nargs="*", metavar="TARGET", help=f"{', '.join(_TARGETS)}, or all")
    add("--only", choices=("hooks", "skill"), help="default: both")
    add("--user", action="store_true", help="for every project of yours, and without git's hooks")
    add("--remove", action="store_true", help="take out what this command put in")
    add_repo(parser)


def run(arguments: Namespace) -> int:
    for target in arguments.targets:
        if target not in (*_TARGETS, "all"):
            raise UsageError(
                f"there is no target '{target}'", f"Choose from {', '.join(_TARGETS)}."
            )
    with ExitStack() as stack:
        repo = None if arguments.user else stack.enter_context(Repo(arguments.repo))
        targets = _targets(arguments, repo)
        steps = [s for s in _steps(arguments, targets, repo) if arguments.only in (None, s[1])]
        absent = [] if arguments.targets else [each for each in PLACES if each not in targets]
        if not steps and not absent:
            raise UsageError("these options leave nothing to do", "See `tallygate install --help`.")
        done = [_take(step, removing=arguments.remove) for step in steps]
        hooked = {target for target, part, *_ in steps if part == "hooks" and not arguments.remove}
        is_shared = hooked - {"git"} or (hooked and repo and scripts.are_shared(repo))
    if is_shared and (problem := link_for_shared_files()):
        say(f"warning: {problem}")
    document = {"removed" if arguments.remove else "installed": done}
    emit(arguments, document | without_empty(notFound=absent), _rows(done, absent, arguments))
    return EXIT_USAGE if any("error" in each for each in done) else 0


def _targets(arguments: Namespace, repo: Repo | None) -> list[str]:
    if "all" in arguments.targets or (arguments.remove and not arguments.targets):
        return list(_TARGETS)
    if arguments.targets:
        return list(dict.fromkeys(arguments.targets))
    return ["git", *(host for host in PLACES if is_in_use(host, repo.root if repo else None))]


def _steps(arguments: Namespace, targets: list[str], repo: Repo | None) -> Iterator[Step]:
    scope: Scope = "project" if repo else "user"
    root, wanted = repo.root if repo else Path(), not arguments.remove
    for target in targets:
        if target == "git" and repo:
            act = scripts.install_hooks if wanted else scripts.remove_hooks
            yield target, "hooks", partial(act, repo), ""
        if target in settings.HOSTS:
            set_hooks = partial(settings.set_hooks, target, scope, root, wanted=wanted)
            yield target, "hooks", set_hooks, settings.note_for(target, scope, root)
        if target in PLACES:
            place = skill.install_skill if wanted else skill.remove_skill
            note = skill.NOTES.get(target, "") if repo else ""
            yield target, "skill", partial(place, target, scope, root), note


def _take(step: Step, *, removing: bool) -> Json:
    """One part that is refused does not keep the others out."""
    target, part, act, note = step
    try:
        files = [str(path) for path in act()]
    except UsageError as error:
        say(f"error: {error}")
        return {"target": target, "part": part, "files": [], "error": str(error)}
    done = {"target": target, "part": part, "files": files}
    return done | without_empty(note="" if removing else note)


def _rows(done: list[Json], absent: list[str], arguments: Namespace) -> Iterator[Row]:
    changed, same = ("removed", "not there") if arguments.remove else ("installed", "up to date")
    for each in done:
        state = "FAILED" if "error" in each else changed if each["files"] else same
        place = Path(min(each["files"], key=len)).parent if each["files"] else ""
        yield f"{each['target']:<9}{each['part']:<7}{state:<11}{place}".rstrip(), ""
    for each in done:
        if "note" in each:
            yield f"{each['target']}: {each['note']}", "yellow"
    if absent:
        yield f"Not found, and so not set up: {', '.join(absent)}.", "dim"
        yield f"Name one to set it up anyway, as in `tallygate install {absent[0]}`.", "dim"
