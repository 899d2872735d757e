"""Check text for secrets before it is published or signed.

usage: tallygate harness cred-gate [--input FILE] [--secret-env NAME]... [--gate-id ID] [--json]

Reads stdin by default. Finds the values of the named variables, provider keys, private keys, and
environments that are dumped or about to be. It never prints a secret.
Exit 0 clean, 1 something was found, 2 bad or empty input.

example:
  tallygate harness cred-gate --input evidence.json --secret-env ANTHROPIC_API_KEY
"""

import re
from collections.abc import Iterator

from tallygate.core.documents import Json, canonical
from tallygate.core.errors import UsageError
from tallygate.core.progress import say
from tallygate.core.secrets import SHORTEST_VALUE, declared_names, declared_values, find_secrets
from tallygate.core.text import counted, decode
from tallygate.gates.credentials import ENVIRONMENT, SHAPE, VALUE
from tallygate.harness.arguments import Parser
from tallygate.harness.project import read_given
from tallygate.harness.rows import hash_of, print_json, row, tell

_RULES = {"value": VALUE, "shape": SHAPE, "environment": ENVIRONMENT}
_MOST_FINDINGS = 1000
# Ordinary in source code, so the gate leaves these alone. In evidence they have no business.
_SPILLS = {
    "a spread or serialised process.env": (
        r"\.\.\.\s*process\.env\b(?![.\[])|(stringify|log|assign)\([^()\n]{0,40}process\.env\s*[,)]"
    ),
    "a dump of os.environ": (
        r"(dict|str|repr|print|dumps?|\*\*)\(?\s*os\.environ\b(?![.\[])"
        r"|os\.environ(\.(copy|items)\(|\s*[,)}]|\s*$)"
    ),
    "an object of environment variables": r"""["']env(iron(ment)?)?\\?["']\s*:\s*\{\s*[^\s}]""",
    "a call that prints the environment": r"\bprintenv\b|(?<!#!)(?<!#! )/usr/bin/env\b",
}


def main(argv: list[str]) -> int:
    parser = Parser("cred-gate")
    parser.add_argument("--input")
    parser.add_argument("--secret-env", action="append", default=[])
    parser.add_argument("--gate-id", default="provider-cred-gate")
    arguments = parser.parse_args(argv)
    data = read_given(arguments.input)
    if not (text := decode(data)).strip():
        raise UsageError("the input is empty", "Pipe in the text to check, or pass --input.")
    names = declared_names(",".join(arguments.secret_env))
    values = declared_values(names)
    unchecked = [name for name in names if name not in values]
    for name in unchecked:
        say(f"not evaluated: ${name} is unset or shorter than {SHORTEST_VALUE} characters")
    findings = list(_findings(text, values))
    for finding in findings:
        say(f"{finding['kind']}: line {finding['line']}: {finding['detail']}")
    result = "FAIL" if findings else "PASS"
    tell(f"cred-gate: {result}, {counted(len(findings), 'finding')}", as_json=arguments.json)
    if arguments.json:
        print_json(
            row(
                arguments.gate_id,
                "FAIL" if findings else "PASS",
                input_hash=hash_of(data),
                policy_hash=hash_of(canonical({"secret_env": names})),
                metadata={"findings": findings, "variables_not_checked": unchecked},
                failure_mode="provider_credential_leak" if findings else None,
            )
        )
    return int(bool(findings))


def _findings(text: str, values: dict[str, str]) -> Iterator[Json]:
    found = []
    # A template or a default in a connection string is no sample of a credential.
    secrets = [s for s in find_secrets(text, values) if not (s.guessable and s.placeholder)]
    for secret in secrets[:_MOST_FINDINGS]:
        length = len(values[secret.name]) if secret.kind == "value" else secret.end - secret.start
        is_marked = secret.digest and (secret.kind == "value" or not secret.guessable)
        marks = f" (length {length}, sha256 {secret.digest})" if is_marked else ""
        found.append((secret.start, _RULES[secret.kind].id, f"{secret}{marks}"))
    for detail, pattern in _SPILLS.items():
        if spill := re.search(pattern, text, re.MULTILINE):
            found.append((spill.start(), ENVIRONMENT.id, detail))
    line, counted_to = 1, 0
    for start, kind, detail in sorted(found):
        line += text.count("\n", counted_to, start)
        counted_to = start
        yield {"kind": kind, "detail": detail, "line": line}
