"""Facts about the credentials that a change publishes, and that were not there before."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from tallygate.analysis.roles import Roles
from tallygate.core.change import Change
from tallygate.core.facts import SWITCHED_OFF, Evidence, Fact, FactReport, Gap
from tallygate.core.git import DEEPEN, MESSAGE, Repo
from tallygate.core.secrets import SHORTEST_VALUE, Secret, declared_values, find_secrets
from tallygate.core.text import decode
from tallygate.producers.credentials.facts import CREDENTIAL, Credential
from tallygate.producers.credentials.published import Version, commits_of, versions_of

KIND = CREDENTIAL.name
LARGEST_FILE = 100 * 2**20

_SAMPLE_PATH = re.compile(
    r"(^|[/_.-])(dummy[a-z]*|examples?|samples?|demos?|mocks?|fakes?|snakeoil"
    r"|test(s|ing|data|certs?|keys?|servers?)?)([/_.-]|$)",
    re.IGNORECASE,
)


def measure_change(change: Change, names: Sequence[str]) -> FactReport:
    values, repo, report = declared_values(names), change.repo, FactReport()
    for name in names:
        if name not in values:
            # A fork's pull request gets no secrets, and so cannot leak them.
            reason = f"${name} is unset or shorter than {SHORTEST_VALUE} characters."
            report.gaps.append(Gap(KIND, reason, SWITCHED_OFF))
    commits, roles = commits_of(change), Roles(change.before)
    if not repo.shallow.isdisjoint(commits):
        reason = f"this shallow clone lacks some commits of the change. {DEEPEN}"
        report.gaps.append(Gap(KIND, reason, "shallow-clone"))
    told: set[tuple[str, str]] = set()
    for version in versions_of(change, [each for each in commits if each not in repo.shallow]):
        data = repo.blob(version.blob)
        if len(data) > LARGEST_FILE:
            reason = "the file is larger than 100 MiB. Store it with Git LFS."
            report.gaps.append(Gap(KIND, reason, "too-large", version.path))
            continue
        for line, secret in _added(repo, version, decode(data), values):
            key = (secret.name, secret.digest or version.path)
            if version.commit is None or key not in told:
                told.add(key)
                role = roles.of(version.path, partial(repo.blob, version.blob))
                is_sample = role in ("test", "docs") or bool(_SAMPLE_PATH.search(version.path))
                report.facts.append(_in_file(change, version, line, secret, is_sample))
    report.facts += (fact for commit in commits for fact in _in_commit(repo, commit, values))
    edited = sum(file.new_id not in (None, file.old_id) for file in change.files)
    report.evaluated.append({"kind": KIND, "count": edited})
    return report


def _added(
    repo: Repo, version: Version, text: str, values: Mapping[str, str]
) -> Iterator[tuple[int, Secret]]:
    found = find_secrets(text, values)
    if not found:
        return
    seen = {
        (old.name, old.digest, old.placeholder)
        for blob in version.earlier
        for old in find_secrets(decode(repo.blob(blob)), values)
    }
    line, counted_to = 1, 0
    for secret in found:
        line += text.count("\n", counted_to, secret.start)
        counted_to = secret.start
        # A password that was harmless for this machine is news when it is given for a server.
        if (key := (secret.name, secret.digest, secret.placeholder)) not in seen:
            seen.add(key)
            yield line, secret


def _in_file(
    change: Change, version: Version, line: int, secret: Secret, is_sample: bool
) -> Fact[Credential]:
    commit, path = version.commit, version.path
    where = f" in {commit[:12]}, where it stays" if commit else ""
    evidence = Evidence(path, commit=commit) if commit else Evidence(path, line)
    command = f"git show {shlex.quote(f'{commit or change.head}:{path}')}"
    return _fact(secret, f"adds {secret}{where}", evidence, command, is_sample)


def _in_commit(repo: Repo, commit: str, values: Mapping[str, str]) -> Iterator[Fact[Credential]]:
    """In its message, and in the names and addresses of its author and committer."""
    header, _, message = decode(repo.blob(commit)).partition("\n\n")
    people = "\n".join(re.findall("(?m)^(?:author|committer) .*", header))
    for part, text in (("message", message), ("author or committer", people)):
        for secret in {each.digest: each for each in find_secrets(text, values)}.values():
            statement = f"the {part} of {commit[:12]} holds {secret}"
            evidence = Evidence(MESSAGE, commit=commit)
            yield _fact(secret, statement, evidence, f"git cat-file commit {commit}", False)


def _fact(
    secret: Secret, statement: str, evidence: Evidence, shows: str, is_sample: bool
) -> Fact[Credential]:
    declared = secret.kind == "value"
    flags = f" --secret-env {shlex.quote(secret.name)}" if declared else ""
    detail = Credential(
        match=secret.kind,
        name=secret.name,
        placeholder=secret.placeholder,
        patterned=secret.patterned,
        sampleFile=is_sample,
    )
    if secret.digest and not secret.guessable:
        detail["sha256Prefix"] = secret.digest
    return CREDENTIAL.fact(
        statement=statement,
        evidence=evidence,
        command=f"{shows} | tallygate harness cred-gate{flags}",
        method="static",
        confidence="exact" if declared else "approximate",
        detail=detail,
    )
