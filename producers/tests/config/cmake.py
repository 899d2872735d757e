"""What CMake builds and registers as tests, and which of that a change takes away."""

import posixpath
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from tallygate.analysis.roles import surely_declares_tests
from tallygate.core.change import Change
from tallygate.core.regexes import lazy_regex
from tallygate.producers.tests.config.commands import flags_of
from tallygate.producers.tests.config.settings import Weakening

_TOKEN = lazy_regex(
    r'#\[(=*)\[(?s:.*?)\]\1\]|#.*|"(?:[^"\\]|\\(?s:.))*+"|[()]|(?:[^\s()#"]|"[^"\n]*")++'
)
_SOURCE = lazy_regex(r"\.(c|cc|cpp|cxx)$")
_DISCOVERING = lazy_regex(r"\w+_discover_tests|gtest_add_tests|parseandaddcatchtests")
_NEVER = (["false"], ["0"], ["off"], ["no"])


def cmake_settings(text: str) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for key, value in (leaf for name, given in _live(text) for leaf in _leaves(name, given)):
        found.setdefault(key, []).append(value)
    return found


def _commands(text: str) -> Iterator[tuple[str, list[str]]]:
    name, given, depth = "", list[str](), 0
    for token in (each[0] for each in _TOKEN.finditer(text) if each[0][0] != "#"):
        if token in "()":
            depth = max(0, depth + (1 if token == "(" else -1))
            yield from [] if depth else [(name, given)]
        elif depth:
            given.append(token.replace('"', ""))
        else:
            name, given = token.lower(), []


def _live(text: str) -> Iterator[tuple[str, list[str]]]:
    """The commands, without those under `if(FALSE)`."""
    is_off: list[bool] = []
    for name, given in _commands(text):
        if name in ("elseif", "else", "endif"):
            is_off = is_off[:-1]
        if name in ("if", "elseif", "else"):
            is_off.append([each.lower() for each in given] in _NEVER)
        elif not any(is_off):
            yield name, given


def _leaves(name: str, given: list[str]) -> Iterator[tuple[str, str]]:
    yield from (("mentioned", each) for each in given)
    yield from (("source", each) for each in given if _SOURCE.search(each) and "*" not in each)
    if name == "aux_source_directory" or (name == "file" and "GLOB" in "".join(given[:1])):
        yield "glob", " ".join(given)
    elif name == "list" and given[:1] in (["REMOVE_ITEM"], ["FILTER"]):
        yield from (("removed", each) for each in given[2:] if not each.isupper())
    elif name == "add_subdirectory" and given:
        yield "folder", given[0]
    elif (
        name in ("option", "set")
        and given[1:]
        and re.search(r"(?i)(build|enable|with)_\w*test", given[0])
    ):
        yield "switch", given[2] if name == "option" and given[2:] else given[1]
    elif name == "enable_testing" or (name, given[:1]) == ("include", ["CTest"]):
        yield "enabled", "true"
    elif name == "add_test" and given[1:]:
        command = given[given.index("COMMAND") + 1 :] if "COMMAND" in given else given[1:]
        yield "test", " ".join(command[:1])
        yield from flags_of("gtest", " ".join(command[1:]))[0] if "COMMAND" in given else ()
    elif _DISCOVERING.fullmatch(name) and given:
        yield "test", given[given[0] == "TARGET" and len(given) > 1]
    elif "test" in name and given and not name.startswith(("set_", "get_")):
        # A function of the project's own, such as `add_unit_test(cart)`.
        yield "test", given[0]
    if "test" in name or given[:1] == ["TEST"]:
        yield from ((key, value) for key, value in pairwise(given) if key.isupper())
        filters = (each.partition("=") for each in given if name != "add_test")
        yield from (
            (key, value) for key, _, value in filters if key.lower().endswith("gtest_filter")
        )


def lost_tests(
    path: str, old: Any, new: Any, others: list[Any], change: Change
) -> Iterator[Weakening]:
    """`others` are all the changed CMake files as they now are, to which a thing may have moved."""
    was, now = (each if isinstance(each, dict) else {} for each in (old, new))
    standing = {
        key: [value for each in others for value in each.get(key, ())]
        for key in ("mentioned", "glob", "test", "enabled")
    }
    mentioned = {_stem(each) for each in standing["mentioned"]}
    folder, lost = posixpath.dirname(path), []
    for each in was.get("folder", ()):
        below = posixpath.normpath(posixpath.join(folder, each))
        stays = f"{below}/CMakeLists.txt" in change.after.paths and "test" in each.lower()
        lost += [(each, "built")] * (stays and _stem(each) not in mentioned)
    is_globbed = bool(set(standing["glob"]) - set(was.get("glob", ())))
    for each in was.get("source", ()) if not is_globbed else ():
        is_left_out = _stem(each) not in mentioned or each in now.get("removed", ())
        lost += [(each, "built")] * (is_left_out and _holds_tests(change, folder, each))
    for each in set(now.get("removed", ())) - set(was.get("removed", ())):
        lost += [(each, "built")] * ("test" in f"{folder}/{each}".lower() and "main" not in each)
    gone = [each for each in was.get("test", ()) if each not in standing["test"]]
    if len(gone) > len(set(standing["test"]) - set(was.get("test", ()))):
        stems = {_stem(each) for each in change.after.paths if _SOURCE.search(each)}
        # A test whose program goes, with its source, is judged as a removed test.
        kept = (each for each in gone if _stem(each) in mentioned | stems)
        lost += [(each, "run as a test") for each in kept]
    if was.get("enabled") and not standing["enabled"] and now:
        lost.append(("enable_testing", "called"))
    for item, how in sorted(lost)[:1]:
        more = f", nor {len(lost) - 1} more" if lost[1:] else ""
        yield Weakening("tests_deselected", f"{item} is no longer {how}{more}", "", item)


def _stem(path: str) -> str:
    return re.split(r"[/}:]", path.rstrip("/>"))[-1].partition(".")[0] or path


def _holds_tests(change: Change, folder: str, source: str) -> bool:
    ending = "/" + re.sub(r".*\}/?|^(\.\.?/)+", "", source)
    paths = (each for each in change.after.paths if f"/{each}".endswith(ending))
    near = sorted(paths, key=lambda each: not each.startswith(folder))[:1]
    return any(surely_declares_tests(change.after.read(each)) for each in near)
