"""The approvals that a change carries, and who signed them."""

from tallygate.core.facts import FactReport
from tallygate.core.producer import Context, Producer
from tallygate.producers.approvals.facts import APPROVAL

FOLDER = ".tallygate/approvals"


def _produce(context: Context) -> FactReport:
    change = context.change
    contents = {
        path: file.new_id or file.old_id
        for file in change.files
        for path in (file.old_path, file.new_path)
        if path
    }
    contents |= {each.path: each.new or each.old for each in change.submodules}
    # The approval of a file that could not be read holds for this content only.
    report = FactReport(subject={"contents": contents})
    if contents and (listing := change.repo.git("ls-tree", "-rz", change.head, "--", FOLDER)):
        from tallygate.producers.approvals.measure import approval_facts

        report.facts += approval_facts(change, context.policy, listing)
    report.evaluated.append({"kind": "approval", "count": len(report.facts)})
    return report


PRODUCER = Producer(
    name="approvals",
    purpose="Reads the approvals in the change, and checks their signatures.",
    produce=_produce,
    kinds=(APPROVAL,),
)
