"""What one gate's findings mean for another's. It applies only to gates that ran together."""

from collections.abc import Sequence

from tallygate.core.documents import Json


def reconciled(results: Sequence[Json]) -> list[Json]:
    """Stronger evidence lowers a finding to advice, and one cause blocks once."""
    findings = [finding for result in results for finding in result["findings"]]
    reasons = {fact: each["message"] for each in findings for fact in each.get("clears", ())}
    # An approval of the first finding holds for its echo too.
    told = {
        fact: each["gate"]
        for each in findings
        if each["level"] == "block" or "approval" in each
        for fact in each.get("facts", ())
        if fact not in reasons
    }

    def lowered(finding: Json) -> Json:
        facts, echoes = finding.get("facts", []), finding.get("echoes", [])
        if finding["level"] != "block":
            return finding
        if facts and reasons.keys() >= set(facts):
            level, why = "advise", {"label": "Lowered to advice", "text": reasons[facts[0]]}
        elif echoes and told.keys() >= set(echoes):
            level, why = "note", {"label": "Confirms", "text": f"a finding of {told[echoes[0]]}"}
        else:
            return finding
        return finding | {"level": level, "details": [*finding.get("details", []), why]}

    def concluded(result: Json) -> Json:
        own = [lowered(each) for each in result["findings"]]
        levels, gaps = {each["level"] for each in own}, result["notEvaluated"]
        if result["status"] != "block" or "block" in levels:
            return result | {"findings": own}
        status = "advise" if "advise" in levels else "not-evaluated" if gaps else "pass"
        is_whole = not any(gap["blocking"] for gap in gaps)
        return result | {"findings": own, "status": status if is_whole else "incomplete"}

    return [concluded(result) for result in results]
