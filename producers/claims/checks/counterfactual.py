"""Whether a dismissal's guard is what stops the attack of its proof."""

from collections.abc import Iterator
from dataclasses import replace

from tallygate.producers.claims.checks.execution import executed_by
from tallygate.producers.claims.checks.outcome import Outcome, holds
from tallygate.producers.claims.checks.places import Place
from tallygate.producers.claims.checks.proofs import Proof
from tallygate.producers.claims.model import Check
from tallygate.producers.claims.running.commands import NotRun
from tallygate.producers.claims.running.unguarding import unguarded


class Counterfactual(Proof):
    """The attack must fail as the code stands, and work once the guard is taken out."""

    def _checks(self) -> Iterator[Check]:
        claim = self.grounding.claim
        guards = [
            (place, guard.instead)
            for guard in claim.guards
            if guard.at and (place := self.grounding.place_of(guard.at))
        ]
        # A guard that is not there, or an effect that is not named, has a reason of its own.
        if len(guards) < len(claim.guards) or not claim.expect:
            return
        attack = self._run(claim.reproduce)
        fault = self._fault_as_it_stands(attack)
        yield self._check("reproduce", attack, fault, "shows no effect as the code stands")
        if fault:
            return
        try:
            self._demand_guards(guards)
            files, opened = self._without(guards)
        except NotRun as error:
            yield Check("counterfactual", "refuted", f"the Guard {error}", f"guard-{error.code}")
            return
        places = [place for place, _ in guards]
        yield self._judge(opened, ", ".join(map(str, places)))
        if self._has_effect(opened):
            # The first guard that refuses keeps the attack from the others.
            yield from executed_by(self._rerun, places, every=False)
            yield from self._control(attack, files)

    def _fault_as_it_stands(self, attack: Outcome) -> tuple[str, str] | None:
        """A guard may refuse by an exception, so the attack need not exit 0."""
        if all(map(attack.shows, self.grounding.claim.expect)):
            return "not-stopped", "shows the effect with the guard in place"
        return ("failed", attack.ending) if attack.run.exceeded else None

    def _demand_guards(self, guards: list[tuple[Place, str]]) -> None:
        subject, expected = self.grounding.subject, self.grounding.claim.expect
        for place, instead in guards:
            if not place.line or place.commit:
                raise NotRun("refused", f"{place} names no lines of the code as it is now")
            if subject.role_of(place.file) == "test":
                raise NotRun("refused", f"{place} is in a test")
            stood = "\n".join(place.text)
            if all(holds(instead, each) and not holds(stood, each) for each in expected):
                raise NotRun("refused", f"{place} is replaced by the very text of Expect")

    def _without(self, guards: list[tuple[Place, str]]) -> tuple[dict[str, bytes], Outcome]:
        """The first way to take them out that shows the effect, or else the most telling one."""
        tried = []
        for files in unguarded(guards):
            tried.append((files, self._run(self.grounding.claim.reproduce, files)))
            if self._has_effect(tried[-1][1]):
                return tried[-1]
        return next((each for each in tried if each[1].clean), tried[0])

    def _has_effect(self, outcome: Outcome) -> bool:
        return outcome.clean and all(map(outcome.shows, self.grounding.claim.expect))

    def _judge(self, opened: Outcome, places: str) -> Check:
        fault = None
        if not opened.clean:
            fault = "failed", opened.ending
        elif not self._has_effect(opened):
            fault = "no-effect", f"still shows no effect{opened.printed}"
        check = self._check("reproduce", opened, fault, "shows the effect")
        return replace(
            check,
            topic="counterfactual",
            statement=f"with {places} taken out, {check.statement}",
            code=f"guard-{fault[0]}" if fault else "",
        )
