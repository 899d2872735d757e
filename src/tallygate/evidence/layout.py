"""The names of the files in a bundle, and of those that a fleet puts beside its bundles."""

PREDICATE_TYPE = "urn:tallygate:verdict:v1"
TEST_RESULT_TYPE = "https://in-toto.io/attestation/test-result/v0.1"

FACTS = "facts"
RESULTS = "gates"
EVIDENCE = "evidence"
FOLDERS = (FACTS, RESULTS, EVIDENCE)
INPUTS = "inputs"
"""What `tallygate ci` read from the forge. The plan has each file's digest."""
REVIEWS = "reviews.json"

VERDICT = "verdict.json"
HTML = "report.html"
MARKDOWN = "report.md"
SARIF = "audit.sarif"
REPORTS = (HTML, MARKDOWN, SARIF)

PLAN = f"{EVIDENCE}/plan.json"
LAYOUT = f"{EVIDENCE}/root.layout"
SIGNER = f"{EVIDENCE}/signer.pub"
UNSIGNED = f"{EVIDENCE}/UNSIGNED"
TEST_RESULT = f"{EVIDENCE}/test-result.dsse.json"
ENVELOPE = f"{EVIDENCE}/verdict.dsse.json"

SUMMARY = "summary.json"
TABLE = "summary.csv"
PAGE = "index.html"
OVERVIEW = (SUMMARY, TABLE, PAGE)
"""The first marks the others as a fleet's, so it is written first and removed last."""


def facts_file(producer: str) -> str:
    return f"{FACTS}/{producer}.json"


def result_file(gate: str) -> str:
    return f"{RESULTS}/{gate}.json"
