"""Runs foreign code under bubblewrap: no network, no home folder, no lasting writes.

    run = Sandbox(repo.root, read_only=policy_folders(policy, repo.root)).run(["pytest", "-q"])
    run.ok, run.exit_code, run.stdout, run.ending, run.record

docs/sandbox.md says what is visible inside.
"""

from tallygate.core.sandbox.model import Limits, Run, SandboxUnavailable
from tallygate.core.sandbox.mounts import own_package_folders, policy_folders
from tallygate.core.sandbox.runner import Sandbox, why_unavailable

__all__ = [
    "Limits",
    "Run",
    "Sandbox",
    "SandboxUnavailable",
    "own_package_folders",
    "policy_folders",
    "why_unavailable",
]
