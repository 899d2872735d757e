"""An audit as it is asked for, and as it is planned."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tallygate.core.change import Change
from tallygate.core.documents import Json
from tallygate.core.git import Repo
from tallygate.core.producer import Options
from tallygate.core.secrets import declared_names
from tallygate.core.store import Store, default_cache
from tallygate.evidence.key_paths import signing_key_path
from tallygate.flow.audit import Audit
from tallygate.flow.plan import write_plan


@dataclass(frozen=True)
class Request:
    repo: Path
    out: Path
    base: str | None = None
    head: str = "HEAD"
    cache: Path | None = None
    key: Path | None = None
    policy: Path | None = None
    gates: Sequence[str] = ()
    extensions: Sequence[str] = ()
    options: Options = field(default_factory=dict)


@dataclass(frozen=True)
class Planned:
    """All that a job needs to carry out a part of an audit."""

    plan: Json
    store: Store
    key: Path | None
    """The private key that signs the evidence."""

    @classmethod
    def of(cls, request: Request) -> "Planned":
        with Repo(request.repo) as repo:
            audit = Audit.of(
                Change.between(repo, request.base, request.head),
                options=request.options,
                gates=request.gates,
                policy_file=request.policy,
                extensions=request.extensions,
            )
            plan = write_plan(audit)
        store = Store((request.cache or default_cache()).absolute())
        return cls(plan, store, signing_key_path(request.key))

    @classmethod
    def from_json(cls, arguments: Json) -> "Planned":
        key = arguments["key"] and Path(arguments["key"])
        return cls(arguments["plan"], Store(Path(arguments["cache"])), key)

    def to_json(self) -> Json:
        return {"plan": self.plan, "cache": str(self.store.root), "key": self.key and str(self.key)}

    @property
    def secret_variables(self) -> list[str]:
        return declared_names(self.plan["options"]["secret_env"])

    def require_usable_key(self) -> None:
        """A bad key is refused before the work, not after."""
        if self.key:
            from tallygate.evidence.keys import load_signer

            load_signer(self.key)
