"""The approvals that bear on a change, and who gave them."""

from pathlib import Path

from tallygate.core.facts import FactReport
from tallygate.core.git import EMPTY_TREE
from tallygate.core.producer import Context, Option, Producer
from tallygate.producers.approvals.facts import APPROVAL, REVIEW

FOLDER = ".tallygate/approvals"

REVIEWS = Option("reviews", "path", "a pull request's reviews, as `tallygate ci` records them")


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
    # What the merge base holds is in the head too, unless the change takes it out.
    ahead = [] if change.trusted in (change.base, change.head, EMPTY_TREE) else [change.trusted]
    commits = [change.head, *ahead] if contents else []
    listings = {each: change.repo.git("ls-tree", "-rz", each, "--", FOLDER) for each in commits}
    if any(listings.values()):
        from tallygate.producers.approvals.measure import approval_facts

        report.facts += approval_facts(change, context.policy, listings)
    if named := context.options.get(REVIEWS.name):
        from tallygate.producers.approvals.reviews import read_reviews, review_facts

        report.facts += review_facts(change, context.policy, read_reviews(Path(named)))
    report.evaluated.append({"kind": "approval", "count": len(report.facts)})
    return report


PRODUCER = Producer(
    name="approvals",
    purpose="Reads the approvals in the change, and checks their signatures.",
    produce=_produce,
    kinds=(APPROVAL, REVIEW),
    options=(REVIEWS,),
)
