"""An audit as Snakemake's jobs: one for each producer and gate, then verdict, reports, evidence.

Every output lies at a path that holds the digest of all that goes into it, so a file that exists
is up to date. The exception is a damaged or short-lived one, which `stale` finds.
"""

from collections.abc import Callable, Iterator
from pathlib import Path

from tallygate.core.documents import Json
from tallygate.core.files import digest_path
from tallygate.core.secrets import declared_values
from tallygate.flow import registry
from tallygate.flow.executor import without_secrets
from tallygate.flow.keys import gate_key, with_facts
from tallygate.flow.plan import rulebook_of
from tallygate.workflow.jobs import RUNS, Job, JobTable, nonce
from tallygate.workflow.request import Planned

STEPS = "tallygate.workflow.steps"


class AuditGraph:
    def __init__(self, planned: Planned, table: JobTable) -> None:
        self.planned, self.plan, self._table = planned, planned.plan, table
        self._rulebook = rulebook_of(self.plan)
        self.facts: dict[str, str] = {}
        """The output of each producer, after those that it needs."""
        for name in registry.in_running_order(self.plan["producers"], self._rulebook.extensions):
            self.facts[name] = self._add_producer(name, self.plan["producers"][name])
        self.results = {name: self._add_gate(name) for name in self.plan["gates"]}
        inputs = [*self.facts.values(), *self.results.values()]
        listed = {"producers": list(self.facts), "gates": list(self.results)}
        identity = [self.plan, inputs, planned.key and digest_path(planned.key)]
        self.key = self._add("conclude", identity, inputs, **listed)
        self.bundle = f"{RUNS}/audits/{self.key}"
        # These fill the same folder, so they are found by the same key.
        for step in ("render", "attest"):
            self._table.jobs[f"{self.key}-{step}"] = self._job(step, [])

    def _job(self, step: str, inputs: list[str], **more: object) -> Job:
        arguments = self.planned.to_json() | more
        return Job(f"{STEPS}:{step}", arguments, inputs, self.planned.secret_variables)

    def _add(self, step: str, identity: object, inputs: list[str], **more: object) -> str:
        return self._table.add(identity, self._job(step, inputs, **more))

    def _add_producer(self, name: str, step: Json) -> str:
        needs = step.get("needs", [])
        inputs = [self.facts[each] for each in needs]
        identity = [step["key"], inputs, step["recorded"] and nonce()]
        key = self._add("produce", identity, inputs, name=name, needs=needs)
        return f"{RUNS}/facts/{name}/{key}.json"

    def _add_gate(self, name: str) -> str:
        needs = self.plan["gates"][name]
        inputs = [self.facts[each] for each in needs]
        identity = [gate_key(name, self._rulebook), inputs]
        key = self._add("judge", identity, inputs, name=name, needs=needs)
        return f"{RUNS}/gates/{name}/{key}.json"

    def cached_facts(self) -> dict[str, bytes]:
        """The reports that the cache holds intact, as a job would write them."""
        secrets = declared_values(self.planned.secret_variables)
        found: dict[str, bytes] = {}
        for name in self.facts:
            step = self.plan["producers"][name]
            needs = step.get("needs", [])
            if step["recorded"] or not found.keys() >= set(needs):
                continue
            key = with_facts(step["key"], {each: found[each] for each in needs})
            if data := self.planned.store.get(key):
                found[name] = without_secrets(data, secrets)
        return found

    def stale(self, on_disk: Callable[[str], Path]) -> Iterator[str]:
        """The outputs that are missing, or that the checksummed cache does not vouch for."""
        facts = self.cached_facts()
        expected = {self.facts[name]: facts.get(name) for name in self.facts}
        for name, needs in self.plan["gates"].items():
            expected[self.results[name]] = None
            if facts.keys() >= set(needs):
                key = with_facts(gate_key(name, self._rulebook), {n: facts[n] for n in needs})
                expected[self.results[name]] = self.planned.store.get(key)
        for path, data in expected.items():
            if not on_disk(path).is_file() or on_disk(path).read_bytes() != data:
                yield path
