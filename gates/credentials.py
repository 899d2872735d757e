"""Blocks a change that adds a credential."""

from collections.abc import Iterator

from tallygate.core.gate import Facts, Finding, Gate, Rule
from tallygate.core.policy import Policy
from tallygate.core.secrets import CONNECTION_STRING, ENCODED_PASSWORD, PRIVATE_KEY
from tallygate.producers.credentials.facts import CREDENTIAL, Credential

_ROTATE = "Revoke it, take it out of every commit of this change, and read it from the environment."

VALUE = Rule(
    id="secret-value-leak",
    summary="The value of a variable that was declared secret is added",
    why="Whoever can read the repository, now or later, can use it.",
    remedy=_ROTATE,
)
SHAPE = Rule(
    id="secret-shape-match",
    summary="A provider's key, a private key or a server's password is added",
    why="Whoever can read the repository, now or later, can use it.",
    remedy=f"{_ROTATE} If it is invented, put EXAMPLE in it.",
)
ENVIRONMENT = Rule(
    id="env-spillover",
    summary="A dump of environment variables is added",
    why="A whole environment holds tokens and passwords that have no recognisable shape.",
    remedy="Remove the dump, and revoke any secret that was in it.",
)
SAMPLE = Rule(
    id="sample-credential",
    summary="A private key, a password or an environment is added among tests or examples",
    why="Projects ship these on purpose. They are harmless if nothing real trusts them.",
    remedy="Make sure that it was made for this purpose.",
    note=True,
)


def judge(facts: Facts, _policy: Policy) -> Iterator[Finding]:
    for fact in facts["credentials"].of(CREDENTIAL):
        if rule := _rule_for(fact.detail):
            yield Finding(
                rule=rule.id,
                message=fact.statement,
                file=fact.evidence.file,
                line=fact.evidence.line,
                identity=(fact.detail["name"], fact.detail.get("sha256Prefix", fact.evidence.file)),
                command=fact.command,
                facts=(fact.id,),
            )


def _rule_for(detail: Credential) -> Rule | None:
    if detail["match"] == "value":
        return VALUE
    if detail["placeholder"] or (detail["sampleFile"] and detail["patterned"]):
        return None
    # A provider's key is live wherever it is written, so only the others can be samples.
    is_home_made = detail["name"] in (PRIVATE_KEY, CONNECTION_STRING, ENCODED_PASSWORD)
    if detail["sampleFile"] and (is_home_made or detail["match"] == "environment"):
        return SAMPLE
    return SHAPE if detail["match"] == "shape" else ENVIRONMENT


GATE = Gate(
    name="credentials",
    purpose="Blocks a change that adds a declared secret, a provider's key or an environment dump.",
    needs=("credentials",),
    rules=(VALUE, SHAPE, ENVIRONMENT, SAMPLE),
    judge=judge,
)
