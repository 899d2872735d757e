"""The rules of the gate."""

from tallygate.core.gate import Rule

REMOVED = Rule(
    id="security-fix-removed",
    summary="Lines that a security fix added are deleted",
    why="The fix added these lines to close a hole. Without them it may be open again.",
    remedy="Restore the lines, or have a maintainer confirm that the protection lives on.",
)
REWRITTEN = Rule(
    id="security-fix-rewritten",
    summary="A security fix is rewritten in place, with other logic",
    why="The lines are still there, but no longer test or call what the fix did.",
    remedy="Keep the fix's logic, or have a maintainer confirm that the new form protects as well.",
)
DISABLED = Rule(
    id="security-fix-disabled",
    summary="Lines of a security fix remain, but can be skipped",
    why="A check that does not run protects nothing.",
    remedy="Let the check run on every path, or have a maintainer confirm the exception.",
)
REINTRODUCED = Rule(
    id="vulnerable-code-restored",
    summary="Lines that a security fix removed are back",
    why="The fix removed these lines because they were part of a hole.",
    remedy="Read the fix, and write this the way that it did.",
)
REVERTED = Rule(
    id="likely-fix-reverted",
    summary="A commit with some signs of a security fix is reverted as a whole",
    why="Half of all security fixes do not say what they are, and this leaves nothing of one.",
    remedy="Read the commit. If it protected nothing, have a maintainer confirm that.",
)
TOUCHED = Rule(
    id="security-fix-touched",
    summary="The change touches a security fix",
    why="Nothing shows that the protection is lost, but these lines deserve a second look.",
    remedy="Read the fix, and check that it still holds.",
    mode="advise",
)
ROLLED_BACK = Rule(
    id="submodule-rolled-back",
    summary="A submodule is moved back to an earlier commit",
    why="Every fix that it gained since is undone. Often it was just not updated before a commit.",
    remedy="Point it at the commit that it had, or a later one, or have a maintainer confirm this.",
)
SWITCHED = Rule(
    id="submodule-switched",
    summary="A submodule is moved to another line of its history",
    why="Fixes among the commits that it leaves behind may be undone.",
    remedy="Check that the new commit has those fixes.",
    mode="advise",
)
LOST = Rule(
    id="protection-lost",
    summary="An operation can be reached without the protection that stood before it",
    why="The check may still be in the file, but it no longer decides what gets through.",
    remedy="Close the way that the finding shows, or have a maintainer confirm that it is meant.",
)
SWITCHED_OFF = Rule(
    id="protection-switched-off",
    summary="New code turns off the checking of certificates or signatures, or other hardening",
    why="Whoever can reach this code no longer has to prove anything to it.",
    remedy="Leave the protection on and mend what fails it, or have a maintainer confirm this.",
)
CHANGED = Rule(
    id="protection-changed",
    summary="A check changes, and may let more through",
    why="It could not be shown that the check still holds, or that it matters.",
    remedy="Follow the way that the finding shows, and see that it is meant.",
    mode="advise",
)


def is_sample(path: str) -> bool:
    """Sample code changes freely. Only a stated fix is held to there."""
    return not {"examples", "samples", "demos"}.isdisjoint(path.split("/")[:2][: path.count("/")])
