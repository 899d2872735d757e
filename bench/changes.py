"""A real change as a case: a clone's history up to one commit, and a patch on top of it."""

from dataclasses import dataclass
from pathlib import Path

from tallygate.core.errors import CannotMeasure
from tallygate.core.files import read_input
from tallygate.core.git import GitFailed, Repo, isolated_environment, run_git
from tallygate.core.text import decode, from_git, split_lines

PATCH = "withheld/change.patch"
MESSAGE = "The change under review"

_DAY = 24 * 3600
_COMMITS_SHOWN = 100


def is_change(case: Path) -> bool:
    """Whether a blind copy is that of a real change."""
    if not (case / ".git").exists():
        return False
    with Repo(case) as repo:
        return repo.commit(repo.resolve("HEAD")).message.strip() == MESSAGE


def change_in_words(case: Path) -> tuple[str, list[str]] | None:
    """For a reader with no tools: the diff with its files' recent history, and their paths."""
    if not is_change(case):
        return None
    with Repo(case) as repo:
        head = repo.resolve("HEAD")
        paths = from_git(repo.git("diff-tree", "-r", "-z", "--name-only", f"{head}^", head))
        touched = list(filter(None, paths.split("\0")))
        diff = repo.git("diff-tree", "-r", "-p", f"{head}^", head)
        log = repo.git(
            "log", f"-{_COMMITS_SHOWN}", "--format=%h %as %B", f"{head}^", "--", *touched
        )
    return f"{decode(diff)}\nEarlier commits to these files:\n\n{decode(log)}", touched


@dataclass(frozen=True)
class RealChange:
    clone: Path
    base: str
    patch: Path

    def changed_lines(self) -> list[str]:
        lines = split_lines(decode(read_input(self.patch)))
        return [
            line for line in lines if line[:1] in ("+", "-") and line[:4] not in ("+++ ", "--- ")
        ]

    def build(self, target: Path) -> None:
        """A repository that holds no object, name or date from after the base.

        The change gets one message and one author, since its own would often give the answer away.
        """
        if not self.clone.is_dir():
            raise CannotMeasure(
                f"the clone {self.clone} is gone", "Put it back, or import the commits again."
            )
        target.mkdir(parents=True, exist_ok=True)
        try:
            self._build(target.absolute())
        except GitFailed as error:
            raise CannotMeasure(
                f"{self.patch} cannot be laid on {self.base[:12]} of {self.clone}: {error.problem}",
                "Use a complete clone, and import the commits again.",
            ) from error

    def _build(self, target: Path) -> None:
        def git(*arguments: str, stdin: bytes = b"", **env: str) -> str:
            output = run_git(*arguments, cwd=target, env=isolated_environment() | env, stdin=stdin)
            return output.decode().strip()

        git("init", "--quiet", "--template=", "--initial-branch=main", "--object-format=sha1")
        # A link could lead out of the case, so it becomes a file that holds its target.
        for name in ("symlinks", "fileMode", "logAllRefUpdates"):
            git("config", f"core.{name}", "false")
        with Repo(self.clone) as repo:
            pack = repo.git(
                *("pack-objects", "--revs", "--stdout", "--quiet", "--window=0"),
                "--delta-base-offset",
                stdin=f"{self.base}\n".encode(),
            )
        git("index-pack", "--stdin", stdin=pack)
        git("read-tree", self.base)
        git("apply", "--cached", "--whitespace=nowarn", stdin=read_input(self.patch))
        date = f"{int(git('log', '-1', '--format=%ct', self.base)) + _DAY} +0000"
        who = {"NAME": "Example", "EMAIL": "example@example.invalid", "DATE": date}
        env = {f"GIT_{role}_{key}": who[key] for role in ("AUTHOR", "COMMITTER") for key in who}
        head = git(
            "commit-tree", git("write-tree"), "-p", self.base, "-m", MESSAGE, stdin=b"", **env
        )
        git("update-ref", "refs/heads/main", head)
        git("checkout-index", "--all")
        # A new index, as the old one has the times of the files.
        (target / ".git/index").unlink()
        git("read-tree", head)
