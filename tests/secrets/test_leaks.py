"""No output holds a secret, and a change that publishes one blocks. All values are invented."""

import base64
import json
import random
import string

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from support import FIX_MESSAGE, GUARDED, UNGUARDED, snapshot_of, tallygate
from support.writing import apply, outcome, swap, whole
from tallygate.core.git import EMPTY_TREE
from tallygate.core.secrets import find_secrets, redact
from tallygate.core.text import clip
from tallygate.write.reading import read


def letters(count, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(count).choices(alphabet, k=count))


def encoded(text):
    return base64.b64encode(text.encode()).decode()


TOKEN = "ghp_" + letters(36)
PASSWORD = "Zebra-" + letters(9) + "7"
AWS = "AKIA" + letters(16, string.ascii_uppercase)
GOOGLE = "AIza" + letters(35)
KEY = (
    ec.derive_private_key(7**80, ec.SECP256R1())
    .private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    .decode()
)
SECRETS = [TOKEN, PASSWORD, "plainword", *KEY.splitlines()[1:-1]]
FILES = {
    "conf.py": f"TOKEN = '{TOKEN}'\nDB_PASSWORD = '{PASSWORD}'\n",
    "deploy/server.pem": KEY,
    ".env": "SIGNING=plainword\n",
}


def leaked(text):
    return [secret for secret in SECRETS if secret in text]


def test_no_command_prints_what_a_change_deletes(project, tmp_path):
    project.commit("Add export", {"app.py": UNGUARDED} | FILES)
    guard = f"    if password == '{PASSWORD}':\n        raise PermissionError(name)\n"
    project.commit(FIX_MESSAGE, {"app.py": GUARDED.replace("    return", f"{guard}    return")})
    project.commit("Tidy", {"app.py": UNGUARDED} | dict.fromkeys(FILES))
    for command in ("history", "check", f"audit --out {tmp_path / 'out'}"):
        for form in ([], ["--json"]):
            result = tallygate(*command.split(), "--base=HEAD~1", *form)
            assert (result.code, leaked(result.out + result.err)) == (10, [])
    assert "[redacted secret-value]" in (tmp_path / "out/report.html").read_text()
    assert leaked(str(snapshot_of(tmp_path / "out"))) == []


def test_gate_and_search_blank_what_they_quote_and_still_verify(project, tmp_path):
    project.commit("Start", FILES)
    places = ("conf.py:1", "conf.py:2", ".env:1", "deploy/server.pem:4")
    findings = (
        f"BUG #{n} FALSE POSITIVE - a leak\nEvidence: {place}\nQuote: `os.environ`\nGate 2 FAIL: no\n"
        for n, place in enumerate(places, 1)
    )
    (tmp_path / "report.md").write_text("\n".join(findings))
    for command in (["gate", tmp_path / "report.md"], ["search", "--regex", "."]):
        for form in ([], ["--json"]):
            result = tallygate(*command, *form)
            assert "[redacted github-token]" in result.out
            assert leaked(result.out) == []
    (tmp_path / "reply.json").write_text(result.out)
    assert tallygate("search", "--verify", tmp_path / "reply.json").code == 0
    quote = "Evidence: conf.py:1\nQuote: `TOKEN = '[redacted github-token]'`\nGate 2 FAIL: no\n"
    (tmp_path / "report.md").write_text(f"BUG #1 FALSE POSITIVE - a leak\n{quote}")
    assert tallygate("gate", tmp_path / "report.md").code == 0


def test_an_agent_reads_labels_and_cannot_write_one_over_the_secret(project):
    project.commit("Start", FILES)
    assert read(project.root, ".env")["text"] == "SIGNING=[redacted secret-value]"
    assert leaked(json.dumps(read(project.root, "deploy/server.pem", None, 4, 4))) == []
    shown = read(project.root, "conf.py")["text"]
    assert leaked(shown) == []
    assert outcome(apply(whole("conf.py", f"{shown}\nDEBUG = False\n"))) == "redacted_text"
    assert apply(swap("conf.py", "TOKEN =", "DEBUG = False\nTOKEN =")).code == 0
    assert PASSWORD in (project.root / "conf.py").read_text()


def test_a_line_that_is_cut_short_shows_no_part_of_a_token():
    assert TOKEN[:12] not in clip(f"{'x' * 275} {TOKEN}")


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("a.py", "connect(host, password='plainword')"),
        ("a.ts", 'const dbPassword: string = "plainword";'),
        ("a.json", '"client_secret": "plainword",'),
        ("a.yml", "  password: plainword"),
        ("a.sh", "DB_PASS=plainword ./run"),
        ("a.xml", "<password>plainword</password>"),
        ("a.py", "URL = 'postgres://app:plainword@localhost/app'"),
        ("a.cs", "Server=db;User Id=sa;Password=plainword;"),
        (".netrc", "machine a login b password plainword"),
        ("a.py", 'DB_PASSWORD_PROD = "Zk3plainword"'),
        ("a.js", 'const apiTokenLive = "Zk3plainword"'),
        ("a.py", 'PASSWORD = "$uper3plainword"'),
        ("a.go", 'sql.Open("mysql", "app:plainword@tcp(db.internal:3306)/app")'),
        ("a.yml", "  password: correct horse plainword # Old."),
        ("a.yml", "  password: Zk3&plainword"),
        (".env-production", "SIGNING=plainword"),
        (".env~", "SIGNING=plainword"),
        ("prod.env.local", "SIGNING=plainword"),
        (".env", 'CERT="abc\nXy3plainword=\n"'),
    ],
)
def test_a_password_is_blanked_once(path, line):
    blanked = redact(line, None, path)
    assert "plainword" not in blanked
    assert redact(blanked, None, path) == blanked


@pytest.mark.parametrize(
    "line",
    [
        'password = request.form["password"]',
        "def login(password: str, token: Token):",
        "connect(password=self.password)",
        'token = "("',
        'TOKEN_URL = "https://login.internal/oauth2/token"',
        'password_label = "Your password"',
        'tokenizer = "gpt2-medium"',
        'password = "${DB_PASSWORD}"',
        "Gate 2 (Reachability) PASS: reached",
    ],
)
def test_code_about_passwords_stays_readable(line):
    assert redact(line, None, "a.py") == line


def is_found(text):
    return any(not secret.placeholder for secret in find_secrets(text))


@pytest.mark.parametrize(
    "text",
    [
        f"ghs_1234567_eyJ{letters(33)}.eyJ{letters(300)}.{letters(86)}",
        "ASIA" + letters(16, string.ascii_uppercase),
        "rk_live_" + letters(99),
        f"xapp-1-A{letters(10)}-1234567891234-{letters(64)}",
        "glrt-" + letters(20),
        "ABSK" + letters(128),
        f"data:\n  token: {encoded(TOKEN)}\n",
        f"client-key-data: {encoded(KEY)}",
        f"kind: Secret\ndata:\n  password: {encoded(PASSWORD)}\n",
        json.dumps({"auths": {"registry.internal": {"auth": encoded(f"ci:{PASSWORD}")}}}),
        f"DATABASE_URL=postgres://app:{PASSWORD}@db.internal:5432/app",
        f"jdbc:mysql://db.internal/app?user=app&password={PASSWORD}",
        f"Server=tcp:db.internal;User Id=app;Password={PASSWORD};",
        f'"Password={PASSWORD};Server=db.internal;User Id=app"',
        f'"Server = db.internal; Password = {PASSWORD}; User Id = app"',
        f"Server=db.internal;Password='{PASSWORD}';",
        f"app:{PASSWORD}@tcp(db.internal:3306)/app",
        f"postgres://app:{PASSWORD}*a@db.internal/app",
        f"AccountName=shop;AccountKey={letters(86)}==",
        f"https://files.internal/keys/{AWS}/download",
        f"new GoogleGenAI({{ apiKey: '{GOOGLE}' }})",
        f"FIREBASE_DOMAIN=a.firebaseapp.com\nGEMINI_API_KEY={GOOGLE}",
    ],
    ids=range(22),
)
def test_credentials_are_found(text):
    assert is_found(text)
    assert not is_found(redact(text))


@pytest.mark.parametrize(
    "text",
    [
        f"src: url(data:font/woff;base64,{letters(90)}/{AWS}+{letters(80)})",
        f"initializeApp({{ apiKey: '{GOOGLE}', authDomain: 'a.firebaseapp.com' }})",
        f'<script src="https://maps.googleapis.com/maps/api/js?key={GOOGLE}">',
        f"kind: Secret\ndata:\n  token: {encoded('replace-me-when-you-deploy')}\n",
        "postgres://postgres:postgres@db/app",
        "postgres://app:${DB_PASSWORD}@db.internal/app",
        f"postgres://app:{PASSWORD}@localhost/app",
        "https://registry.internal:8443/@scope/package",
    ],
    ids=range(8),
)
def test_what_is_public_invented_or_chance_passes(text):
    assert not is_found(text)


def published(base):
    result = tallygate("check", f"--base={base}", "--gate=credentials", "--json")
    assert TOKEN not in result.out
    return [finding["file"] for finding in result.findings]


def test_a_first_commit_is_read(project):
    project.commit("Start", {"a.txt": TOKEN})
    project.commit("Clean", {"a.txt": "clean"})
    assert published(EMPTY_TREE) == ["a.txt"]


def test_a_merge_answers_for_what_it_adds_and_not_for_what_the_base_had(project):
    project.commit("Start")
    project.git("branch", "topic")
    project.commit("On main", {"old.txt": AWS})
    project.git("checkout", "-q", "topic")
    project.commit("Work", {"b.txt": "b"})
    project.git("merge", "-q", "--no-commit", "main")
    project.commit("Merge", {"a.txt": TOKEN})
    project.commit("Clean", {"a.txt": None})
    assert published("main") == ["a.txt"]


@pytest.mark.parametrize("flags", [["-m", f"Try {TOKEN}"], ["-m", "Try", f"--author=A <{TOKEN}>"]])
def test_a_commit_itself_is_read(project, flags):
    project.commit("Start")
    project.git("commit", "-q", "--allow-empty", *flags)
    assert published("HEAD~1") == ["(commit message)"]
