"""Manifests, which say what a project wants. They matter where no lockfile answers for them."""

import posixpath
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from tallygate.analysis.roles import is_test_data
from tallygate.core.files import FileSet
from tallygate.core.text import decode
from tallygate.producers.deps.formats import format_of

# For each ecosystem: the names of its manifests, and what one that has dependencies holds.
_KINDS = {
    "Maven": (
        r"pom\.xml|build\.gradle(\.kts)?|build\.sbt|.*\.versions\.toml",
        "(?i)dependenc|librar",
    ),
    "npm": (r"package\.json", r'ependencies"\s*:\s*\{\s*"'),
    "PyPI": (r"pyproject\.toml|setup\.(py|cfg)|Pipfile", r"dependenc|_require|\[packages"),
    "crates.io": (r"Cargo\.toml", "dependencies"),
    "RubyGems": (r"Gemfile|.*\.gemspec", r"gem |_dependency"),
    "Packagist": (r"composer\.json", '"require'),
    "NuGet": (r".*\.(cs|fs|vb)proj|packages\.config|Directory\.Packages\.props", "(?i)<package"),
    "Hex": (r"mix\.exs", "deps"),
    "Pub": (r"pubspec\.yaml", "dependencies"),
    "SwiftURL": (r"Package\.swift", r"\.package\("),
    "ConanCenter": (r"conanfile\.(txt|py)|vcpkg\.json", "requires|dependencies"),
}
_ANY = re.compile("|".join(names for names, _ in _KINDS.values()))


class Manifest(NamedTuple):
    path: str
    ecosystem: str
    is_locked: bool
    """Whether a lockfile of its ecosystem answers for it: most from beside it or from above."""
    text: str

    def names(self, package: str) -> bool:
        """Maven's `group:artifact` may be written in two places."""
        name = re.escape(package.rpartition(":")[2])
        return bool(re.search(rf"(?i)(?<![\w@/.-]){name}(?![\w/.-])", self.text))


def manifests_in(files: FileSet, paths: Collection[str]) -> Iterator[Manifest]:
    """Those among `paths` that list dependencies."""
    found = [path for path in paths if _ANY.fullmatch(posixpath.basename(path))]
    found = [path for path in found if not is_test_data(path)]
    locks = [
        (path, kind.ecosystem)
        for path in (files.paths if found else ())
        if (kind := format_of(path))
    ]
    for path in found:
        text = decode(files.read(path))
        for ecosystem, (names, dependencies) in _KINDS.items():
            if re.fullmatch(names, posixpath.basename(path)) and re.search(dependencies, text):
                ours = [lock for lock, kind in locks if kind == ecosystem]
                if ecosystem == "Maven":
                    is_locked = _gradle_locks(files, ours, path, text)
                else:
                    is_locked = any(_serves(lock, path) for lock in ours)
                yield Manifest(path, ecosystem, is_locked, text)


def _serves(lockfile: str, manifest: str) -> bool:
    folder = re.sub("(^|/)requirements$", "", posixpath.dirname(lockfile))
    return not folder or manifest.startswith(f"{folder}/")


def _gradle_locks(files: FileSet, lockfiles: list[str], manifest: str, text: str) -> bool:
    """Gradle locks each project by itself, and only the configurations that it is told to.

    So what the project runs with must be among them. A catalog of versions serves a whole build.
    """
    folder, name = posixpath.split(manifest)
    if name in ("pom.xml", "build.sbt") or "ignoredDependencies" in text:
        return False
    for lockfile in lockfiles:
        project = posixpath.dirname(re.sub(r"gradle/dependency-locks/(?=[^/]+$)", "", lockfile))
        if name.endswith(".toml"):
            serves = lockfile.startswith(re.sub(r"(?<![^/])gradle/$", "", f"{folder}/").lstrip("/"))
        else:
            serves = project == folder
        if serves and "runtimeclasspath" in (lockfile + decode(files.read(lockfile))).lower():
            return True
    return False


def may_belong(package: str, ecosystem: str) -> bool:
    """Whether a package of that ecosystem can have this name."""
    if ":" in package:
        return ecosystem == "Maven"
    if package.startswith("@"):
        return ecosystem == "npm"
    return "/" not in package or ecosystem in ("Go", "Packagist", "SwiftURL")
