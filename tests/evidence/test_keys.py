import sys

import pytest
from cryptography.hazmat.primitives import serialization as forms
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from tallygate.core.errors import UsageError
from tallygate.evidence import approver, key_paths, keys
from tallygate.evidence.envelopes import HoldsCredential, seal, signer_among, unseal
from tallygate.producers.approvals.record import public_line


@pytest.fixture(autouse=True)
def _own_configuration(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "new/config"))


def typing(monkeypatch, *answers):
    """A terminal at which a person gives these answers. With none, no terminal."""
    waiting = iter(answers)
    monkeypatch.setattr(sys.stdin, "isatty", lambda: bool(answers), raising=False)
    monkeypatch.setattr(approver, "getpass", lambda _prompt: next(waiting))


def saved(path, key, form=forms.PrivateFormat.PKCS8):
    path.write_bytes(key.private_bytes(forms.Encoding.PEM, form, forms.NoEncryption()))
    return path


def test_a_passphrase_keeps_the_approver_key_from_an_agent(monkeypatch):
    path = approver.approver_key_path()
    typing(monkeypatch, "one", "other")
    with pytest.raises(UsageError, match="differ"):
        approver.create_approver_key(path, ask=True)
    typing(monkeypatch, "one", "one", "one", "wrong")
    made = approver.create_approver_key(path, ask=True)
    assert public_line(approver.load_approver_key(path)) == public_line(made)
    with pytest.raises(UsageError, match="Check the passphrase"):
        approver.load_approver_key(path)
    typing(monkeypatch)
    with pytest.raises(UsageError, match="Ask a person"):
        approver.load_approver_key(path)


def test_an_approver_key_is_private_and_never_overwritten(monkeypatch):
    path = approver.approver_key_path()
    with pytest.raises(UsageError, match="there is no approver key"):
        approver.load_approver_key(path)
    typing(monkeypatch, "")
    made = approver.create_approver_key(path, ask=False)
    assert (path.stat().st_mode & 0o777, path.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    typing(monkeypatch)
    with pytest.raises(FileExistsError):
        approver.create_approver_key(path, ask=False)
    assert public_line(approver.load_approver_key(path)) == public_line(made)
    assert path.with_suffix(".pub").read_text() == f"{public_line(made)}\n"


def test_a_named_key_goes_before_the_variable(monkeypatch, tmp_path):
    for variable, find in (("APPROVER_KEY", approver.approver_key_path), ("KEY", keys.named_key)):
        monkeypatch.setenv(f"TALLYGATE_{variable}", str(tmp_path / "set.pem"))
        assert (find(None).name, find(tmp_path / "named.pem").name) == ("set.pem", "named.pem")


def test_an_ssh_key_may_approve_and_the_unattended_key_may_not(tmp_path):
    key = Ed25519PrivateKey.generate()
    path = saved(tmp_path / "id", key, forms.PrivateFormat.OpenSSH)
    own = key_paths.signing_key_path(None)
    assert public_line(approver.load_approver_key(path)) == public_line(key)
    with pytest.raises(UsageError, match="cannot approve"):
        approver.load_approver_key(own)


def test_keys_of_another_kind_are_refused(tmp_path):
    key = ec.generate_private_key(ec.SECP256R1())
    for load in (keys.load_signer, approver.load_approver_key):
        with pytest.raises(UsageError, match="not an ed25519 key"):
            load(saved(tmp_path / "ec.pem", key))
    public = key.public_key().public_bytes(
        forms.Encoding.PEM, forms.PublicFormat.SubjectPublicKeyInfo
    )
    (tmp_path / "ec.pub").write_bytes(public)
    with pytest.raises(UsageError, match="not an ed25519 public key"):
        keys.trusted_keys([tmp_path / "ec.pub"])


@pytest.mark.parametrize(("value", "signs"), [("true", False), ("0", True), ("False", True)])
def test_a_key_is_made_on_first_use_except_on_ci(monkeypatch, value, signs):
    monkeypatch.setenv("CI", value)
    assert key_paths.signing_key_path(None) == (key_paths.own_key_path() if signs else None)
    assert key_paths.own_key_path().exists() == signs


def test_own_named_and_listed_keys_are_all_trusted(tmp_path):
    assert keys.trusted_keys([]) == []
    paths = [tmp_path / "named.pem", key_paths.own_key_path(), tmp_path / "listed.pem"]
    for path in paths:
        keys.create_key(path)
    assert key_paths.own_key_path().parent.stat().st_mode & 0o777 == 0o700
    signers = [keys.load_signer(path) for path in paths]
    keys.create_key(paths[0])
    trusted = keys.trusted_keys([tmp_path / "listed.pub"], paths[0])
    assert trusted == [signer.public_key for signer in signers]
    assert signer_among(unseal(seal(b"{}", signers[2])), trusted) == trusted[2]
    assert signer_among(unseal(seal(b"{}", None)), trusted) is None


@pytest.mark.parametrize("change", [{"payloadType": "other"}, {"extra": 1}, {"signatures": 1}])
def test_an_envelope_has_one_spelling(change):
    with pytest.raises(ValueError, match="not a DSSE envelope"):
        unseal(seal(b"{}", None) | change)


def test_a_declared_secret_is_never_sealed(monkeypatch):
    monkeypatch.setenv("TALLYGATE_SECRET_ENV", "DEPLOY")
    monkeypatch.setenv("DEPLOY", "correct-horse-battery")
    with pytest.raises(HoldsCredential):
        seal(b'{"command": "login correct-horse-battery"}', None)


def test_a_folder_of_keys_is_trusted_whole(tmp_path):
    for name in ("a", "b"):
        keys.create_key(tmp_path / f"team/{name}.pem")
    team = [keys.load_signer(tmp_path / f"team/{name}.pem").public_key for name in "ab"]
    (tmp_path / "team/a.pem").unlink()
    (tmp_path / "team/b.pub").unlink()
    (tmp_path / "team/README").write_text("Our keys")
    assert keys.trusted_keys([tmp_path / "team"]) == team


def test_an_approver_key_is_made_beside_other_keys(monkeypatch):
    keys.create_key(key_paths.own_key_path())
    typing(monkeypatch)
    made = approver.create_approver_key(path := approver.approver_key_path(), ask=False)
    assert public_line(approver.load_approver_key(path)) == public_line(made)
