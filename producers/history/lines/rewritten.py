"""Deleted lines that the change writes again in another form, and what the new form alters."""

import re
from collections import Counter, defaultdict
from itertools import groupby

from tallygate.analysis.lexer import STRING
from tallygate.core.change import Hunk
from tallygate.core.regexes import lazy_regex
from tallygate.producers.history.code import Code
from tallygate.producers.history.edits import Edit, EditedLine, Edits
from tallygate.producers.history.lines.disabled import new_condition
from tallygate.producers.history.lines.shapes import shapes_of

_TOKEN = lazy_regex(rf"{STRING}|\.?\w+\(?|[=!<>]=+|&&|\|\||=>|->|\S")
_SENTENCE = lazy_regex(r"[\"'].*[A-Za-z]{2},? [A-Za-z]+ |[\"'][A-Z][a-z]+ [a-z]")
_EXCEPTION = lazy_regex(r"\b(raise|throw)\s+(?:new\s+)?[\w.]+")
_RAISES = lazy_regex(
    r"\s*(?:(?:raise|throw)\s+\w|return (?:nil, )?[\w.]*Err(?:orf?)?\()(?!.* (?:if|unless) )"
)
_DEFINES = lazy_regex(r"\b(?:def|function|func|fn)\s+(\w+)")
# Anything that is pinned as `name@version`, such as a package, an image or an action.
_PINNED = lazy_regex(r"(?<![\w./-])([\w./-]++)@(?:([0-9a-f]{40})|v?\d[\w.]*)")
_IF = lazy_regex(r"if\b(.*)[{:]")
_NAME = lazy_regex(r"[a-z_]\w*")
_SYNONYMS = {"===": "==", "!==": "!=", "and": "&&", "or": "||", "not": "!"}
_LOGIC = {"&&", "||", "!", "if", "true", "false", "True", "False"}
_KEYWORDS = _LOGIC | {"raise", "throw", "return", "in", "is", "await", "assert", "continue"}
_INERT = {
    *"(){},;:.=\\",
    "var",
    "let",
    "const",
    "function",
    "function(",
    "=>",
    "self",
    "this",
    "f",
    "u",
}
_LONGEST_LINE = 2000
_MOST_CANDIDATES = 60


def _tokens(line: EditedLine) -> Counter[str]:
    return meaningful_tokens(line.code.bare(line.number))


def meaningful_tokens(code: str) -> Counter[str]:
    """The tokens that decide what a line does.

    Punctuation, the wording of an error and the number of a pinned version are left out.
    """
    code = _EXCEPTION.sub(r"\1 ", code[:_LONGEST_LINE])
    code = _PINNED.sub(lambda pin: f"{pin[1]}@{'digest' if pin[2] else 'tag'}", code)
    found = (token.replace("'", '"') for token in _TOKEN.findall(code))
    named = (_SYNONYMS.get(t, t) for t in found if t not in _INERT and not _SENTENCE.match(t))
    return Counter(t[:-1] if t.endswith("(") and t[:-1] in _KEYWORDS else t for t in named)


def _scope(line: EditedLine) -> str:
    function = line.code.function_at(line.number)
    return function.qualified_name if function else ""


def _renamed_functions(edits: Edits) -> dict[str, str]:
    """New names by old, for each definition that gives way to one other in the same place."""
    names: dict[tuple[Edit, Hunk], tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for side, lines in enumerate((edits.deleted, edits.added)):
        for line in lines:
            if line.role == "source" and (found := _DEFINES.search(line.code.bare(line.number))):
                names[line.edit, line.hunk][side].append(found[1])
    return {
        old[0]: new[0]
        for (_, hunk), (old, new) in names.items()
        if len(old) == len(new) == 1 and len(hunk.deleted) == len(hunk.added)
    }


def mark_rewrites(edits: Edits) -> None:
    renamed = _renamed_functions(edits) if any(line.of_fix for line in edits.deleted) else {}
    fresh = defaultdict(list)
    for line in edits.added:
        if line.role == "source" and not line.counterpart:
            fresh[line.edit].append(line)
    for edit, group in groupby(edits.deleted, lambda line: line.edit):
        gone = [line for line in group if line.role == "source" and not line.counterpart]
        by_hunk: dict[Hunk, list[EditedLine]] = defaultdict(list)
        for line in fresh[edit]:
            by_hunk[line.hunk].append(line)
        if any(line.of_fix for line in gone):
            _Rewrites(gone, fresh[edit], renamed).mark()
            continue
        for hunk, lines in groupby(gone, lambda line: line.hunk):
            if hunk in by_hunk:
                _Rewrites(list(lines), by_hunk[hunk], {}).mark()


class _Rewrites:
    def __init__(
        self, gone: list[EditedLine], new: list[EditedLine], renamed: dict[str, str]
    ) -> None:
        self.renamed = renamed
        self.gone, self.new, self.edit = gone, new, gone[0].edit
        self.tokens = {line: _tokens(line) for line in gone + new}
        self.by_token: dict[str, list[EditedLine]] = defaultdict(list)
        for line in new:
            for token in self.tokens[line]:
                self.by_token[token].append(line)
        self._balances: dict[object, tuple[Counter[str], Counter[str]]] = {}

    def mark(self) -> None:
        for line in self.gone:
            if not (twin := self._most_alike(line) or self._guard_in_place(line)):
                continue
            line.counterpart, line.fate = twin, "rewritten"
            if not line.of_fix:
                continue
            if line.tokens == twin.tokens and not line.is_judged_by_flow:
                line.cause = new_condition(
                    line.code.conditions(line.number), twin.code, twin.number
                )
            line.fate = "disabled" if line.cause else "rewritten"
            line.altered = self._altered(line, twin)

    def _is_near(self, old: EditedLine, new: EditedLine) -> bool:
        if not old.of_fix:
            return old.hunk is new.hunk
        if (scope := _scope(old)) == _scope(new):
            return bool(scope) or old.hunk is new.hunk
        remains = any(function.qualified_name == scope for function in self.edit.new.functions)
        return old.hunk is new.hunk and not remains

    def _most_alike(self, line: EditedLine) -> EditedLine | None:
        ours = self.tokens[line]
        rarest = sorted((self.by_token[token] for token in ours), key=len)
        most = _MOST_CANDIDATES if line.of_fix else 4
        candidates = [each for lines in rarest for each in lines[:most]]
        near = [each for each in candidates[: most * 2] if self._is_near(line, each)]

        def likeness(other: EditedLine) -> tuple[int, bool, int]:
            theirs = self.tokens[other]
            return (ours & theirs).total(), other.hunk is line.hunk, -theirs.total()

        best = max(dict.fromkeys(near), key=likeness, default=None)
        if not best:
            return None
        # One shared name is chance, unless the hunk replaces line for line.
        shared, is_even = likeness(best)[0], len(line.hunk.added) == len(line.hunk.deleted)
        is_enough = is_even or shared >= min(2, ours.total())
        return best if is_enough and shared * 2 >= ours.total() else None

    def _guard_in_place(self, line: EditedLine) -> EditedLine | None:
        """Another guard where this one stood, however little they share."""
        if not (line.shapes and line.of_fix):
            return None
        near = [each for each in self.new if each.hunk is line.hunk][:_MOST_CANDIDATES]
        span = range(max(1, line.hunk.added.start - 1), line.hunk.added.stop + 1)
        shapes = shapes_of(self.edit.new.bare_lines, span[:_MOST_CANDIDATES])
        alike = (each for each in near if line.shapes & shapes.get(each.number, set()))
        return next((each for each in alike if self._is_near(line, each)), None)

    def _after_renaming(self, token: str) -> str:
        name = token.strip(".(")
        return token.replace(name, self.renamed.get(name, name))

    def _altered(self, line: EditedLine, twin: EditedLine) -> tuple[str, ...]:
        """Compares whole hunks, so that a token may move to a neighbouring line."""
        if all(_RAISES.match(each.code.bare(each.number)) for each in (line, twin)):
            return ()
        was, now = map(_conjuncts, (line, twin))
        # A guard that refuses under fewer conditions refuses more.
        if "guard" in line.shapes and now and now < was:
            return ()
        if (key := (line.hunk, twin.hunk)) not in self._balances:
            old, new = Counter[str](), Counter[str]()
            for total, lines, hunk in ((old, self.gone, line.hunk), (new, self.new, twin.hunk)):
                for each in lines:
                    if each.hunk is hunk:
                        total.update(self.tokens[each])
            self._balances[key] = old - new, new - old
        lost, gained = self._balances[key]
        ours, theirs = self.tokens[line], self.tokens[twin]
        dropped = [t for t in (ours - theirs) if t in lost and not _is_renamed(t, twin)]
        dropped = [t for t in dropped if self._after_renaming(t) not in theirs - ours]
        added = [t for t in (theirs - ours) if t in gained and t in _LOGIC]
        return (*(f"-{token}" for token in dropped), *(f"+{token}" for token in added))


def _conjuncts(line: EditedLine) -> set[str]:
    """The parts of an `if` that only joins them with `and`."""
    found = _IF.fullmatch(line.code.bare(line.number)[:_LONGEST_LINE].strip())
    if not found or re.search(r"\|\||\bor\b|(?:!|\bnot) ?\(", found[1]):
        return set()
    return {each.strip(" ()") for each in re.split(r"&&|\band\b", found[1])}


def _is_renamed(token: str, twin: EditedLine) -> bool:
    """A variable whose name is gone from the whole function."""
    if token in _KEYWORDS or not _NAME.fullmatch(token):
        return False
    code: Code = twin.code
    function = code.function_at(twin.number)
    if not function or not code.source:
        return False
    before = twin.edit.old.bare_lines
    uses = re.compile(rf"(?<![\w.]){token}\b")
    is_variable = sum(bool(uses.search(line)) for line in before if token in line) > 1
    return is_variable and not uses.search(code.source.text(function.node))
