"""Audits a change together with what an agent says of it."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from tallygate.core.change import Change
from tallygate.flow.audit import Audit
from tallygate.flow.executor import Outcome, run_in_process
from tallygate.producers.account.sources import LARGEST_ACCOUNT


def audit_with(
    change: Change, account: str, gates: Sequence[str] = (), policy_file: Path | None = None
) -> Outcome:
    """The tests run only if the policy asks for that, and then in the sandbox."""
    with tempfile.TemporaryDirectory(prefix="tallygate-") as folder:
        file = Path(folder, "account.md")
        file.write_bytes(account.encode("utf-8", "replace")[:LARGEST_ACCOUNT])
        options = {"account": file if account.strip() else None}
        audit = Audit.of(
            change, options=options, gates=gates, policy_file=policy_file, informing=False
        )
        return run_in_process(audit)
