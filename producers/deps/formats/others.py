"""The TOML lockfiles, Go, Bundler, Composer and NuGet."""

import json
import re
from collections.abc import Callable, Iterator

from tallygate.core.documents import Json
from tallygate.core.formats import load_toml
from tallygate.core.text import split_lines
from tallygate.producers.deps.model import JSON_OBJECT_KEY, LineFinder, Listing, Pin, Unreadable

# The names under which Go's database lists faults of the standard library and the go command.
_GO_ITSELF = ("stdlib", "toolchain")
_GEM_SOURCES = ("GEM", "GIT", "PATH", "PLUGIN SOURCE")


def read_cargo(text: str) -> Listing:
    return read_toml_packages(text, lambda package: "source" not in package)


def _is_python_folder(package: Json) -> bool:
    source = package.get("source", {})
    is_folder = source.get("type") == "directory" or source.keys() & {
        "editable",
        "virtual",
        "directory",
    }
    return bool(is_folder or package.keys() & {"directory", "editable"})


def read_toml_packages(text: str, is_own: Callable[[Json], bool] = _is_python_folder) -> Listing:
    """Cargo, poetry, pdm, uv and pylock all keep an array of tables with name and version."""
    document = load_toml(text)
    if not {"package", "packages", "version", "lock-version", "metadata"} & document.keys():
        raise Unreadable("it has no packages and no version")
    lines = LineFinder(text, r"""^[ \t]*name\s*=\s*["']([^"'\n]+)""")
    packages = document["package"] if "package" in document else document.get("packages", [])
    return Listing(
        [
            Pin(each["name"], each.get("version"), lines.next(each["name"]), is_own=is_own(each))
            for each in packages
        ]
    )


def read_go_mod(text: str) -> Listing:
    listing = Listing()
    required: list[tuple[str, str, int]] = []
    replaced: dict[tuple[str, ...], tuple[list[str], int]] = {}
    releases: dict[str, tuple[str, int]] = {}
    has_module = False
    for number, verb, words in _go_directives(text):
        if verb in ("go", "toolchain") and (release := _go_release(words[0])):
            releases[verb] = release, number
        has_module |= verb == "module"
        if verb == "require":
            name, version = words
            required.append((name, version, number))
        elif verb == "replace":
            arrow = words.index("=>")
            replaced[tuple(words[:arrow])] = words[arrow + 1 :], number
        elif verb == "go" and [int(n) for n in re.findall(r"\d+", words[0])[:2]] < [1, 17]:
            listing.incomplete = "before Go 1.17 it leaves out indirect dependencies"
    if not has_module:
        raise Unreadable("it has no module line")
    for name, declared, number in required:
        target, line = replaced.get((name, declared)) or replaced.get((name,)) or ([], number)
        if len(target) == 2 and target[0] != name:
            pin = Pin(target[0], target[1], line, f"replaces {name}", declared, alias=name)
        else:
            # A replacement by a folder has no version.
            built = (target[1] if len(target) == 2 else None) if target else declared
            pin = Pin(name, built, line, " ".join(target), declared, is_own=built is None)
        listing.pins.append(pin)
    # With no toolchain line, the go line names the release that builds the module.
    if release_and_line := releases.get("toolchain") or releases.get("go"):
        listing.pins += [Pin(name, *release_and_line, "toolchain") for name in _GO_ITSELF]
    return listing


def _go_release(word: str) -> str | None:
    """As a module's version. A language version such as 1.22 names no release."""
    found = re.match(r"(?:go)?(1\.\d+)(?:\.(\d+)|(rc|beta)(\d+))", word)
    if not found:
        return None
    return f"v{found[1]}.{found[2]}" if found[2] else f"v{found[1]}.0-{found[3]}.{found[4]}"


def _go_directives(text: str) -> Iterator[tuple[int, str, list[str]]]:
    block = None
    for number, line in enumerate(split_lines(text), 1):
        words = [word.strip('"`') for word in re.findall(r"[()]|[^\s()]+", line.split("//")[0])]
        if words == [")"]:
            block = None
        elif words[1:] == ["("]:
            block = words[0]
        elif words and words[1:] != ["(", ")"]:
            yield (number, block, words) if block else (number, words[0], words[1:])
    if block:
        raise Unreadable(f"its {block} block is not closed")


def read_gemfile(text: str) -> Listing:
    pins = []
    sections = [""]
    for number, line in enumerate(split_lines(text), 1):
        if line[:1].strip():
            sections.append(line.strip())
        # A platform follows the first hyphen. Deeper lines are requirements.
        elif sections[-1] in _GEM_SOURCES and (gem := re.match(r" {4}(\S+) \(([^-)]+)", line)):
            pins.append(Pin(gem[1], gem[2], number, sections[-1], is_own=sections[-1] == "PATH"))
    if not {*_GEM_SOURCES, "DEPENDENCIES"}.intersection(sections):
        raise Unreadable("it has no GEM or DEPENDENCIES section")
    return Listing(pins)


def read_composer(text: str) -> Listing:
    document = json.loads(text)
    if "packages" not in document:
        raise Unreadable("it has no packages")
    lines = LineFinder(text, r'"name"\s*:\s*"([^"\n]*)"')
    return Listing(
        [
            Pin(
                package["name"],
                package["version"],
                lines.next(package["name"]),
                section,
                is_own=(package.get("dist") or {}).get("type") == "path",
            )
            for section in ("packages", "packages-dev")
            for package in document.get(section) or []
        ]
    )


def read_nuget(text: str) -> Listing:
    document = json.loads(text)
    lines = LineFinder(text, JSON_OBJECT_KEY)
    return Listing(
        [
            Pin(
                name,
                entry.get("resolved"),
                lines.next(name),
                framework,
                is_own=entry.get("type") == "Project",
            )
            for framework, packages in document["dependencies"].items()
            for name, entry in packages.items()
        ]
    )
