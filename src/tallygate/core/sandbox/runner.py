"""Builds a sandbox around a working folder, and runs a command in it."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path

from tallygate.core.documents import Json
from tallygate.core.errors import CannotMeasure, UsageError
from tallygate.core.sandbox import layers, mounts, private
from tallygate.core.sandbox.model import Limits, Run, SandboxUnavailable
from tallygate.core.sandbox.process import supervise
from tallygate.core.text import decode

_HOME = "/tmp/sandbox-home"
_HOSTS = "127.0.0.1 localhost sandbox\n::1 localhost\n"
_ISOLATION = (
    *("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"),
    *("--hostname", "sandbox", "--proc", "/proc", "--dev", "/dev"),
    *("--dir", "/tmp", "--dir", "/var/tmp", "--dir", _HOME),
)
# The kernel refuses one large allocation at once; `supervise` watches the sum.
_LAUNCHER = 'ulimit -c 0; ulimit -d "$1" 2>/dev/null; shift; exec "$@"'

_Mount = tuple[Path, tuple[str, ...]]


@dataclass(frozen=True)
class Sandbox:
    folder: Path
    """Where the command starts. It may write there, and the writes are discarded."""
    at: Path | None = None
    """Where the folder appears. By default its own path, so that editable installs work."""
    files: layers.Files = field(default_factory=dict)
    """Laid over the folder, by relative path. None deletes a file."""
    read_only: Sequence[Path] = ()
    writable: Sequence[Path] = ()
    """Output folders, where writes last. These and `read_only` appear at their own paths."""
    disposable: Sequence[Path] = ()
    """Those of `read_only` to which writes succeed and are discarded, where overlays work."""
    caches: Sequence[Path] = ()
    """Likewise, but without overlays they appear empty."""
    masked: Sequence[Path] = ()
    """Paths on this machine that stay hidden, wherever a mount would show them."""
    env: Mapping[str, str] = field(default_factory=dict)
    pass_env: Sequence[str] = ()
    """The caller's variables that it may see."""
    network: bool = False
    """Otherwise it has only a loopback of its own."""
    limits: Limits = field(default_factory=Limits)
    isolated: bool = True
    """False for --no-sandbox, which leaves only a copy, a clean environment and the limits."""
    overlay: bool = True
    """False copies the folder, as also happens where an overlay cannot be mounted."""

    def run(self, command: Sequence[str], stdin: bytes = b"") -> Run:
        """Raises `SandboxUnavailable` sooner than run unconfined."""
        self._check()
        launch = ["/bin/sh", "-c", _LAUNCHER, "sh", str(self.limits.memory_bytes >> 10), *command]
        with tempfile.TemporaryDirectory(prefix="tallygate-", ignore_cleanup_errors=True) as name:
            start = self._confined if self.isolated else self._unconfined
            return replace(start(launch, stdin, Path(name).resolve()), record=self.record)

    @property
    def record(self) -> Json:
        """What was granted. It has the names of variables, and not their values."""

        def names(folders: Sequence[Path]) -> list[str]:
            return sorted({mounts.recorded_name(each, self._inside) for each in folders})

        record: Json = {
            "sandbox": "bubblewrap" if self.isolated else "none",
            "network": self.network or not self.isolated,
            "environment": sorted(name for name in self.pass_env if name in os.environ),
            "limits": {
                "seconds": self.limits.seconds,
                "memoryBytes": self.limits.memory_bytes,
                "outputBytes": self.limits.output_bytes,
            },
        }
        if self.isolated:
            record["toolchains"] = names(list(self._toolchains))
            record["readOnly"] = names(self.read_only)
        return record

    @property
    def _inside(self) -> Path:
        return self.at or self.folder.resolve()

    @cached_property
    def _toolchains(self) -> dict[Path, str]:
        return mounts.toolchains()

    @cached_property
    def _hidden(self) -> list[Path]:
        """A secret or a socket is shown only if `read_only` names it, and not just its folder."""
        granted = {path.resolve() for path in self.read_only}
        found = private.private_paths(self.folder.resolve(), sorted(granted))
        paths = [*self.masked, *mounts.secrets(), *(p for p in found if p.resolve() not in granted)]
        hidden = {path.resolve() for path in paths if path.exists()}
        return sorted(path for path in hidden if hidden.isdisjoint(path.parents))

    def _check(self) -> None:
        layers.check_names(self.files)
        for path in (self.folder, *self.read_only, *self.writable):
            if not path.exists():
                raise CannotMeasure(f"{path} does not exist", "Check the path.")
            if mounts.holds_a_home(path):
                raise UsageError(
                    f"{path} holds the home folder, which foreign code may not see",
                    "Name the project's own folder.",
                )

    def _environment(self, path: Sequence[Path], home: str, temporary: str) -> dict[str, str]:
        return {
            "PATH": os.pathsep.join(map(str, path)),
            "HOME": home,
            "TMPDIR": temporary,
            "LANG": "C.UTF-8",
            "TZ": "UTC",
            **{name: str(folder) for folder, name in self._toolchains.items() if name},
            **{name: os.environ[name] for name in self.pass_env if name in os.environ},
            **self.env,
        }

    def _copy(self, scratch: Path) -> Path:
        layers.write_copy(scratch / "copy", self.folder.resolve(), self.files, set(self._hidden))
        return scratch / "copy"

    def _unconfined(self, launch: list[str], stdin: bytes, scratch: Path) -> Run:
        (home := scratch / "home").mkdir()
        env = self._environment(mounts.search_path(), str(home), str(home))
        return supervise(launch, cwd=self._copy(scratch), env=env, limits=self.limits, stdin=stdin)

    def _confined(self, launch: list[str], stdin: bytes, scratch: Path) -> Run:
        program = shutil.which("bwrap")
        if program is None:
            raise SandboxUnavailable("bubblewrap (bwrap) is not installed")
        if self.overlay and _has_overlays(program):
            # Some kernels and file systems refuse an overlay. The command has not run by then.
            with suppress(SandboxUnavailable, PermissionError):
                return self._start(program, self._overlaid(scratch), launch, stdin, scratch)
        return self._start(program, ("--bind", str(self._copy(scratch))), launch, stdin, scratch)

    def _overlaid(self, scratch: Path) -> tuple[str, ...]:
        sources = ["--overlay-src", str(self.folder.resolve())]
        if self.files:
            layers.write_layer(scratch / "layer", self.folder, self.files)
            sources += ["--overlay-src", str(scratch / "layer")]
        return (*sources, "--tmp-overlay")

    def _start(
        self, program: str, working: tuple[str, ...], launch: list[str], stdin: bytes, scratch: Path
    ) -> Run:
        table = self._mounts(working, scratch)
        path = [
            entry
            for entry in mounts.search_path()
            if any(entry.is_relative_to(place) for place, _ in table)
        ]
        with (scratch / "status").open("w+b") as status:
            arguments = [
                *(program, *_ISOLATION, *(["--share-net"] if self.network else [])),
                *(word for place, how in table for word in (*how, str(place))),
                *("--chdir", str(self._inside), "--json-status-fd", str(status.fileno()), "--"),
            ]
            run = supervise(
                [*arguments, *launch],
                cwd=scratch,
                env=self._environment(path, _HOME, "/tmp"),
                limits=self.limits,
                stdin=stdin,
                pass_fds=[status.fileno()],
            )
            status.seek(0)
            # Bubblewrap reports an exit code only for a command that it started.
            started = b"exit-code" in status.read()
        if not started and run.exit_code == 1:
            said = " ".join(decode(run.stderr).split())
            raise SandboxUnavailable(f"bubblewrap cannot start here ({said})")
        return run

    def _mounts(self, working: tuple[str, ...], scratch: Path) -> list[_Mount]:
        """Outer places first, so that no mount covers a deeper one."""
        system = [path for path in map(Path, mounts.SYSTEM) if path.exists()]
        table: list[_Mount] = [
            (path, ("--symlink", str(path.readlink()))) for path in system if path.is_symlink()
        ]
        table += [
            (path, ("--ro-bind", str(path))) for path in mounts.settings(network=self.network)
        ]
        if not self.network:
            (scratch / "hosts").write_text(_HOSTS)
            table.append((Path("/etc/hosts"), ("--ro-bind", str(scratch / "hosts"))))

        def bound(option: str, paths: Sequence[Path]) -> list[tuple[Path, Path, tuple[str, ...]]]:
            return [
                (path.resolve(), place, (option, str(path.resolve())))
                for path in paths
                for place in dict.fromkeys((path.resolve(), path.absolute()))
            ]

        readable = [*(p for p in system if not p.is_symlink()), *self._toolchains]
        overlaid = [*self.disposable, *self.caches] if "--tmp-overlay" in working else []
        shown = [
            *bound("--ro-bind", [p for p in (*readable, *self.read_only) if p not in overlaid]),
            *(
                (source, place, (*how, "--tmp-overlay"))
                for source, place, how in bound("--overlay-src", overlaid)
            ),
            (self.folder.resolve(), self._inside, working),
            *bound("--bind", self.writable),
        ]
        table += [(place, how) for _, place, how in shown]
        (empty := scratch / "empty").touch()
        # An edit may bring a file of its own, or take one away.
        laid = {self.folder.resolve() / name for name in self.files}
        table += [
            (place / path.relative_to(source), _cover(path, empty))
            for path in self._hidden
            for source, place, _ in shown
            if path.is_relative_to(source) and path not in laid
        ]
        return sorted(table, key=lambda mount: len(mount[0].parts))


def _cover(path: Path, empty: Path) -> tuple[str, ...]:
    """An empty file, since programs give up on settings that they cannot read."""
    return ("--tmpfs",) if path.is_dir() else ("--ro-bind", str(empty))


@cache
def _has_overlays(program: str) -> bool:
    usage = subprocess.run([program, "--help"], capture_output=True, timeout=60, check=False)
    return b"--tmp-overlay" in usage.stdout


def why_unavailable() -> str | None:
    """None if a sandbox starts on this machine."""
    with tempfile.TemporaryDirectory(prefix="tallygate-") as folder:
        try:
            run = Sandbox(Path(folder)).run(["true"])
        except SandboxUnavailable as error:
            return error.reason
    return None if run.ok else f"a trial command in bubblewrap {run.ending}"
