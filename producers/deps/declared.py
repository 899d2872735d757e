"""The names of the packages that a manifest asks for."""

import json
import posixpath
import re
from collections.abc import Callable, Iterator
from typing import Any, Literal

from tallygate.core.formats import load_toml
from tallygate.core.text import decode

Use = Literal["runtime", "development", "peer", "indirect"]
_Declared = Iterator[tuple[str, Use]]

_REQUIREMENT = re.compile(r"\s*([A-Za-z0-9][\w.-]*)\s*($|[\[<>=!~;@#(])")


def declared_in(path: str, data: bytes) -> dict[str, Use] | None:
    """None for a file that is no manifest of a known kind, or that does not parse."""
    name = posixpath.basename(path)
    if re.fullmatch(r"[\w.-]*requirements[\w.-]*\.(txt|in)", name):
        is_for_developers = re.search("dev|test|doc|lint", name)
        return dict(
            _python(decode(data).splitlines(), "development" if is_for_developers else "runtime")
        )
    try:
        return dict(_READERS[name](decode(data))) if name in _READERS else None
    except (ValueError, AttributeError, TypeError):
        return None


def _python(requirements: Any, use: Use) -> _Declared:
    for each in requirements:
        if isinstance(each, str) and each != "python" and (found := _REQUIREMENT.match(each)):
            yield re.sub(r"[_.]", "-", found[1].lower()), use


def _pyproject(text: str) -> _Declared:
    document = load_toml(text)
    project, poetry = document.get("project", {}), document.get("tool", {}).get("poetry", {})
    groups = [*project.get("optional-dependencies", {}).values()]
    groups += document.get("dependency-groups", {}).values()
    groups += (each.get("dependencies", {}) for each in poetry.get("group", {}).values())
    for group in groups:
        yield from _python(group, "development")
    yield from _python(
        [*project.get("dependencies", []), *poetry.get("dependencies", {})], "runtime"
    )


def _sections(document: Any, sections: dict[str, Use]) -> _Declared:
    for section, use in sections.items():
        yield from ((name, use) for name in document.get(section, {}))


def _npm(text: str) -> _Declared:
    sections: dict[str, Use] = {"peerDependencies": "peer", "devDependencies": "development"}
    sections |= {"optionalDependencies": "runtime", "dependencies": "runtime"}
    return _sections(json.loads(text), sections)


def _composer(text: str) -> _Declared:
    return _sections(json.loads(text), {"require-dev": "development", "require": "runtime"})


def _cargo(text: str) -> _Declared:
    document = load_toml(text)
    sections: dict[str, Use] = {"dev-dependencies": "development"}
    sections |= {"build-dependencies": "development", "dependencies": "runtime"}
    for table in (document, document.get("workspace", {}), *document.get("target", {}).values()):
        yield from _sections(table, sections)


def _go(text: str) -> _Declared:
    for name, rest in re.findall(r"(?m)^\s*(?:require\s+)?(\S+\.\S+)\s+v\d\S*(.*)", text):
        yield name, "indirect" if "indirect" in rest else "runtime"


def _maven(text: str) -> _Declared:
    for entry in re.findall(
        r"(?s)<dependency>(.*?)</dependency>", re.sub(r"(?s)<!--.*?-->", "", text)
    ):
        if found := re.search(r"<artifactId>\s*(.*?)\s*<", entry):
            yield found[1], "development" if "<scope>test" in entry else "runtime"


_READERS: dict[str, Callable[[str], _Declared]] = {
    "package.json": _npm,
    "pyproject.toml": _pyproject,
    "Cargo.toml": _cargo,
    "composer.json": _composer,
    "go.mod": _go,
    "pom.xml": _maven,
}
