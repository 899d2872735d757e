"""Why a finding is downgraded or left unchecked, and how to mend it."""

from dataclasses import dataclass

from tallygate.core.documents import Json

_COMMAND_REMEDIES = {
    "unparseable": "Give one command with balanced quotes; put pipes and steps in a `Script:`.",
    "refused": "Use git show, log, diff, blame or grep, or tallygate history, deps, coverage "
    "or search, with plain options, or a new script of your own.",
    "needs-consent": "Pass --allow-exec to run it in the sandbox, or give a git query.",
    "failed": "Make it exit 0 at the project's root, with no network and within the time limit.",
}
REMEDIES = {
    "header-unreadable": "Give each finding one verdict, on a first line `BUG #N VERDICT - claim`. "
    "If this line is prose, reword it.",
    "claim-missing": "State the claim after the verdict.",
    "gate-number": "Number the gates from 1 to 6.",
    "gate-misnamed": "Give each gate its own number and name.",
    "gate-status": "Write PASS, FAIL or NOT EVALUATED after the gate.",
    "gate-conflict": "Give each gate one status.",
    "gate-reason": "Say why, after the status.",
    "evidence-missing": "Add `Evidence: path:line`.",
    "reproduce-missing": "Add `Reproduce:` with a command that shows the effect.",
    "impact-missing": "Add `Impact:` with what the attacker gains.",
    "gates-incomplete": "Decide each of the six gates, or write `All gates passed.`",
    "verdict-mismatch": "Six passes make a TRUE POSITIVE, any FAIL a FALSE POSITIVE, and "
    "otherwise it is INCONCLUSIVE.",
    "expect-missing": "Add `Expect:` with text that only the effect prints.",
    "control-missing": "Add `Expect:`, and `Control:` with the same proof and harmless input.",
    "location-missing": "Cite the `path:line` that stops the attack.",
    "dismissal-unproved": "Add `Guard: path:line`, and a `Reproduce:` whose attack prints "
    "`Expect:` only once those lines are taken out. Or rest the failed gate on an `Absent:` or "
    "`Dependency:` that it speaks of.",
    "guard-missing": "Put `Guard: path:line` before `Unguarded:`.",
    "guard-refused": "Cite only the lines of the project that stop the attack, and let "
    "`Unguarded:` be the same code without its check.",
    "guard-failed": "Cite whole statements, or give the code without its check in `Unguarded:`. "
    "The proof must then exit 0.",
    "guard-no-effect": "Either those lines are not what stops this attack, or the attack is "
    "faulty. Cite every guard in its way, or mend the proof.",
    "reproduce-not-stopped": "If that is the alleged effect, the claim is true. Otherwise expect "
    "text that only a successful attack prints.",
    "lines-not-executed": "Let the proof run the code that `Evidence:` or `Guard:` cites. Cite "
    "other lines in the reason of a gate.",
    "lines-not-traced": "Only Python, JavaScript and TypeScript are traced, so read the proof.",
    "untested-is-not-unreachable": "Show that no caller or entry point leads there, or mark the "
    "gate NOT EVALUATED.",
    "path-missing": "Give the path from the project's root, and a commit if it was deleted.",
    "line-missing": "Take the line number from the file, as `git grep -n` shows it.",
    "commit-missing": "Take the commit from `git log` or `git blame`.",
    "commit-unknown": "If it is a commit, take it from `git log` or `git blame`.",
    "code-unmatched": "Copy it from the file, under `Quote:`, or say before it what else it is.",
    "command-surplus": "Put the steps in one `Script:`, or give each proof its own finding.",
    "evidence-stale": "Cite what stops the attack in the code as it is now.",
    "quote-mismatch": "Copy the text from the cited lines, or correct the line number.",
    "quote-unplaced": "Put `Quote:` and its text after the `Evidence:` that it is from.",
    "dependency-unreadable": "Write `Dependency: NAME VERSION` or `Dependency: NAME absent`.",
    "version-contradicted": "Take the version from `tallygate deps`, and judge the claim again.",
    "version-unknown": "Commit a lockfile that pins it.",
    "absent-unreadable": "Write `Absent:`, the text in quotes, and any options of "
    "`tallygate search`. Put `except path:line` last.",
    "absence-contradicted": "Read what the search found, and judge the claim again.",
    "absence-unknown": "State the exact search in `Absent:`, with --exclude for what is no part "
    "of the claim.",
    "coverage-contradicted": "Say what `tallygate coverage` says, and judge the claim again.",
    "coverage-not-measured": "Pass --coverage with a report of a test run.",
    **{f"reproduce-{code}": remedy for code, remedy in _COMMAND_REMEDIES.items()},
    **{f"control-{code}": remedy for code, remedy in _COMMAND_REMEDIES.items()},
    "script-missing": "Commit the script, or give it in the report under `Script:`.",
    "reproduce-unrelated": "Query or run the code that `Evidence:` cites.",
    "reproduce-unexpected": "Run the command, and copy `Expect:` from what the effect prints.",
    "proof-independent": "Call the cited code, not a copy or a mock of it.",
    "control-identical": "Give the control harmless input.",
    "control-unrelated": "Run the same program and script, and change only the input.",
    "control-shows-effect": "Expect text that only the attack prints, or change the verdict.",
}


@dataclass(frozen=True)
class Reason:
    code: str
    message: str

    @property
    def remedy(self) -> str:
        return REMEDIES.get(self.code, "")

    def to_json(self) -> Json:
        return {"code": self.code, "message": self.message, "remedy": self.remedy}
