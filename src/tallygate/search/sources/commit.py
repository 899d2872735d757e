"""The files of a commit."""

from functools import cached_property

from tallygate.core.git import SUBMODULE_MODE, SYMLINK_MODE, Repo
from tallygate.core.text import from_git
from tallygate.search.sources.content import Loaded, examine, require_few_enough

_REASONS = {SUBMODULE_MODE: "submodule", SYMLINK_MODE: "symlink"}


class CommitFiles:
    def __init__(self, repo: Repo, commit: str) -> None:
        self.repo, self.commit = repo, commit

    @cached_property
    def _objects(self) -> dict[str, tuple[str, str]]:
        objects = {}
        for row in from_git(self.repo.git("ls-tree", "-rz", self.commit)).split("\0")[:-1]:
            header, path = row.split("\t", 1)
            mode, _, object_id = header.split()
            objects[f"{path}/" if mode == SUBMODULE_MODE else path] = (mode, object_id)
        require_few_enough(len(objects))
        return objects

    def describe(self) -> dict[str, str]:
        return {"source": "commit", "commit": self.commit}

    def listing(self) -> dict[str, str]:
        return {path: _REASONS.get(mode, "") for path, (mode, _) in self._objects.items()}

    def stamp(self, path: str) -> str:
        return self._objects[path][1]

    def load(self, path: str) -> Loaded:
        data = self.repo.blob(self.stamp(path))
        return examine(path, data, len(data), self.stamp(path))
