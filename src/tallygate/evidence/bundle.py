"""Writes a bundle's evidence: a link for each step, their layout, and the signed verdict."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from in_toto.models.layout import Layout, Step
from in_toto.models.link import Link
from in_toto.models.metadata import Envelope
from securesystemslib.signer import CryptoSigner

from tallygate.core.documents import Json, canonical
from tallygate.core.facts import ONLY_LISTED, FactReport
from tallygate.core.files import digest_path, write_atomically
from tallygate.evidence import layout as names
from tallygate.evidence.envelopes import seal, statement
from tallygate.evidence.keys import public_pem
from tallygate.producers.runs.facts import CANARY, COMPARED, RUN
from tallygate.runner.results import FAILING

# An audit is a record of the past, and does not go stale.
_NEVER = "9999-12-31T23:59:59Z"


@dataclass(frozen=True)
class _Stage:
    name: str
    materials: list[str]
    products: list[str]


def write_evidence(bundle: Path, signer: CryptoSigner | None) -> None:
    """The plan, facts, results, verdict and reports are in `bundle` already."""
    stages = _stages(json.loads((bundle / names.PLAN).read_bytes()))
    digests = {path: digest_path(bundle / path) for stage in stages for path in stage.products}

    def write(path: str, data: bytes) -> None:
        write_atomically(bundle / path, data)
        digests[path] = digest_path(bundle / path)

    for stage in stages:
        link = Link(
            name=stage.name,
            materials={path: {"sha256": digests[path]} for path in stage.materials},
            products={path: {"sha256": digests[path]} for path in stage.products},
        )
        signed_by = signer.public_key.keyid[:8] if signer else "unsigned"
        write(f"{names.EVIDENCE}/{stage.name}.{signed_by}.link", _sealed(link, signer))
    write(names.LAYOUT, _sealed(_layout(stages, signer), signer))
    if signer:
        write(names.SIGNER, public_pem(signer.public_key))
    else:
        write(names.UNSIGNED, b"No key was given, so nothing here is signed.\n")
    verdict = json.loads((bundle / names.VERDICT).read_bytes())
    if tested := _test_result(bundle, verdict, digests):
        write(names.TEST_RESULT, canonical(seal(canonical(tested), signer)))
    payload = canonical(_statement(verdict, digests, signed=signer is not None))
    write_atomically(bundle / names.ENVELOPE, canonical(seal(payload, signer)))


def _stages(plan: Json) -> list[_Stage]:
    facts = [names.facts_file(name) for name in plan["producers"]]
    results = [names.result_file(name) for name in plan["gates"]]
    return [
        _Stage("plan", [], [names.PLAN]),
        *(
            _Stage(
                f"produce-{name}",
                [names.PLAN, *map(names.facts_file, step.get("needs", ()))],
                [names.facts_file(name)],
            )
            for name, step in plan["producers"].items()
        ),
        *(
            _Stage(
                f"judge-{n}", [names.PLAN, *map(names.facts_file, needs)], [names.result_file(n)]
            )
            for n, needs in plan["gates"].items()
        ),
        _Stage("verdict", [names.PLAN, *facts, *results], [names.VERDICT]),
        _Stage("report", [names.VERDICT, *facts], list(names.REPORTS)),
    ]


def _layout(stages: list[_Stage], signer: CryptoSigner | None) -> Layout:
    maker = {path: stage.name for stage in stages for path in stage.products}
    keys = [signer.public_key] if signer else []
    steps = [
        Step(
            name=stage.name,
            pubkeys=[key.keyid for key in keys],
            expected_materials=[
                *(["REQUIRE", path] for path in stage.materials),
                *(["MATCH", p, "WITH", "PRODUCTS", "FROM", maker[p]] for p in stage.materials),
                ["DISALLOW", "*"],
            ],
            expected_products=[
                *([rule, path] for rule in ("REQUIRE", "CREATE") for path in stage.products),
                ["DISALLOW", "*"],
            ],
        )
        for stage in stages
    ]
    functionaries = {key.keyid: key.to_dict() | {"keyid": key.keyid} for key in keys}
    return Layout(steps=steps, keys=functionaries, expires=_NEVER, readme="A tallygate audit")


def _sealed(metadata: Link | Layout, signer: CryptoSigner | None) -> bytes:
    return canonical(seal(Envelope.from_signable(metadata).payload, signer))


def _head(verdict: Json) -> list[Json]:
    subject = verdict["subject"]
    commit = {"gitCommit": subject["head"], "gitTree": subject["headTree"]}
    return [{"name": "head", "digest": commit}]


def _test_result(bundle: Path, verdict: Json, digests: dict[str, str]) -> Json | None:
    """The head's run as in-toto's own kind of attestation, if the tests were run."""
    file = names.facts_file("runs")
    if file not in digests:
        return None
    report = FactReport.from_json(json.loads((bundle / file).read_bytes()))
    head = next((f.detail for f in report.of(RUN) if f.detail["side"] == "head"), None)
    if head is None:
        return None
    compared = (fact.detail for fact in report.of(COMPARED))
    flaky = {name for each in compared if each["happening"] == "flaky" for name in each["tests"]}
    steady = {name: was for name, was in head.get("tests", {}).items() if name not in flaky}
    failed = [name for name, was in steady.items() if was in FAILING]
    # A pass means nothing in a run that hides failures, or that could not be measured.
    is_sound = all(fact.detail["noticed"] for fact in report.of(CANARY)) and not any(
        gap.code not in ONLY_LISTED for gap in report.gaps
    )
    has_failed = failed or not is_sound or (head["exitCode"] and not flaky)
    predicate = {
        "result": "FAILED" if has_failed else "WARNED" if flaky else "PASSED",
        "configuration": [
            {"name": name, "digest": {"sha256": digests[name]}} for name in (names.PLAN, file)
        ],
        "passedTests": [name for name, was in steady.items() if was == "passed"],
        "warnedTests": sorted(flaky),
        "failedTests": failed,
    }
    return statement(_head(verdict), names.TEST_RESULT_TYPE, predicate)


def _statement(verdict: Json, digests: dict[str, str], signed: bool) -> Json:
    subject = verdict["subject"]
    return statement(
        _head(verdict),
        names.PREDICATE_TYPE,
        {
            "verdict": verdict["verdict"],
            "base": subject["base"],
            "policy": verdict["policy"],
            "tool": verdict["tool"],
            "gates": {result["gate"]: result["status"] for result in verdict["gates"]},
            "files": digests,
            "signed": signed,
            "createdAt": datetime.now(UTC).isoformat(timespec="seconds"),
        },
    )
