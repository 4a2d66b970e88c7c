import json
import re
import subprocess

import pytest
from cryptography.hazmat.primitives.asymmetric import ec, ed25519
from cryptography.hazmat.primitives.serialization import (
    BestAvailableEncryption,
    Encoding,
    NoEncryption,
    PrivateFormat,
    PublicFormat,
)

import turnrec
from support.programs import need
from support.records import chat, sealed
from turnrec._core.signatures import fingerprint
from turnrec._files.keys import private_key
from turnrec._files.trust import Trust

KEY = ed25519.Ed25519PrivateKey.generate()
HEX = KEY.public_key().public_bytes_raw().hex()
SSH = KEY.public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH)
PEM = KEY.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)


@pytest.mark.slow
def test_a_key_from_ssh_keygen_signs_and_verifies(tmp_path):
    subprocess.run(
        [need("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "k"], check=True
    )
    assert turnrec.verify(sealed(chat(), tmp_path / "k"), trust=tmp_path / "k.pub").line == 6


@pytest.mark.parametrize("form", [PrivateFormat.OpenSSH, PrivateFormat.PKCS8])
def test_a_passphrase_is_asked_for(tmp_path, form):
    path = tmp_path / "k"
    path.write_bytes(KEY.private_bytes(Encoding.PEM, form, BestAvailableEncryption(b"open")))
    assert private_key(path, lambda: "open").private_bytes_raw() == KEY.private_bytes_raw()
    with pytest.raises(turnrec.Error, match="passphrase"):
        private_key(path)
    with pytest.raises(turnrec.Error, match="the passphrase is wrong"):
        private_key(path, lambda: "wrong")


@pytest.mark.parametrize(
    "data",
    [
        SSH,
        SSH.replace(b" ", b"\t"),
        SSH.replace(b" ", b"  "),
        PEM.replace(b"\n", b"\r\n"),
        HEX.upper().encode() + b"\n",
        b"# Mine\r  " + HEX.encode() + b" \r",
        (SSH + b" me\r\n").decode().encode("utf-16"),
        PEM.decode().encode("utf-8-sig"),
        PEM.decode().encode("utf-16-le"),
        SSH + " José\n".encode("cp1252"),
        b"# Signers\nssh-rsa AAAA other\nme@example.org " + SSH + b"\n",
    ],
)
def test_a_public_key_is_read_as_it_is_saved(tmp_path, data):
    (tmp_path / "k.pub").write_bytes(data)
    assert Trust(tmp_path / "k.pub").keys == {HEX}


def test_a_public_key_may_be_given_itself():
    assert Trust([HEX, SSH.decode(), PEM.decode(), KEY.public_key()]).keys == {HEX}


@pytest.mark.parametrize(
    "data", [b"# " + SSH, b"me valid-before=soon " + SSH, b"hello", b"ssh-ed25519 AAAA"]
)
def test_a_file_without_a_usable_public_key_is_refused(tmp_path, data):
    (tmp_path / "k.pub").write_bytes(data)
    with pytest.raises(turnrec.Error, match=r"k\.pub"):
        Trust(tmp_path / "k.pub")


def test_the_wrong_kind_of_key_is_named(tmp_path, key):
    other = ec.generate_private_key(ec.SECP256R1())
    (tmp_path / "ec").write_bytes(
        other.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    )
    with pytest.raises(turnrec.Error, match="not an Ed25519 private key"):
        private_key(tmp_path / "ec")
    with pytest.raises(turnrec.Error, match="not a private key"):
        private_key(key.with_suffix(".pub"))
    with pytest.raises(turnrec.Error, match="is a private key"):
        Trust(key)


@pytest.mark.slow
def test_a_wrong_passphrase_for_an_authenticated_cipher(tmp_path):
    cipher = ["-Z", "aes256-gcm@openssh.com", "-a", "1"]
    command = [need("ssh-keygen"), "-q", "-t", "ed25519", "-N", "opens", *cipher]
    subprocess.run([*command, "-f", tmp_path / "k"], check=True)
    with pytest.raises(turnrec.Error, match="the passphrase is wrong"):
        private_key(tmp_path / "k", lambda: "wrong")


OTHER = b"ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAINT/NGSW6VOxWc8rs78LW2nxe82cn/a+5nisk26cHN9g"


@pytest.mark.parametrize(
    ("data", "why"),
    [
        (OTHER + b" new, replaces " + SSH, "not trusted$"),
        (b"ssh-rsa AAAA replaces " + SSH + b"\n" + OTHER, "not trusted$"),
        (b'command="echo ' + SSH + b' " ' + OTHER, "not trusted$"),
        (OTHER + b"\nme # " + SSH, "not trusted$"),
        (OTHER + b"\n" + b"".join(b"# " + line for line in PEM.splitlines(True)), "not trusted$"),
        (b"@revoked * " + SSH, "revoked"),
        (b"me " + SSH + b"\n@revoked " + SSH, "revoked"),
        (b"@cert-authority * " + SSH, "authority"),
        (b"*@example.org cert-authority " + SSH, "authority"),
        (b'me valid-before="20200101" ' + SSH, "expired"),
        (b'me namespaces="a,b",Valid-Before=202001011200Z ' + SSH, "expired"),
        (b'no-pty,expiry-time="20200101120000" ' + SSH, "expired"),
        (b'me valid-after="29990101" ' + SSH, "not valid yet"),
    ],
)
def test_a_key_that_a_file_mentions_need_not_be_trusted(tmp_path, data, why):
    (tmp_path / "signers").write_bytes(data)
    with pytest.raises(turnrec.InvalidRecord) as error:
        turnrec.verify(sealed(chat(), KEY), trust=tmp_path / "signers")
    (problem,) = error.value.problems
    assert problem.code == "anchor-key"
    assert re.search(why, problem.message)


def test_a_key_that_one_file_revokes_is_trusted_by_none(tmp_path):
    (tmp_path / "revoked").write_bytes(b"@revoked * " + SSH)
    assert Trust([HEX, tmp_path / "revoked", "ab" * 32]).keys == {"ab" * 32}


@pytest.mark.parametrize(
    ("data", "name"),
    [
        (SSH + b" Ann at work", "Ann at work"),
        (b"ann@example.org " + SSH + b" laptop", "ann@example.org"),
        (b'"Ann B" valid-after="20200101",valid-before="29990101Z" ' + SSH, "Ann B"),
        (b'old valid-before="20200101" ' + SSH + b"\nnew " + SSH, "new"),
        (b"restrict " + SSH + b" laptop", "laptop"),
        (SSH, "ann.pub"),
        (PEM, "ann.pub"),
    ],
)
def test_a_signer_is_named_by_principal_comment_or_file(tmp_path, data, name):
    (tmp_path / "ann.pub").write_bytes(data)
    verified = turnrec.verify(sealed(chat(), KEY), trust=tmp_path / "ann.pub")
    assert verified.signer == f"{name} ({fingerprint(HEX)})"


@pytest.mark.slow
def test_every_command_names_a_signer_as_ssh_keygen_does(tmp_path, run, key):
    listed = subprocess.run([need("ssh-keygen"), "-lf", f"{key}.pub"], capture_output=True)
    signer = f"a comment ({listed.stdout.decode().split()[1]})"
    turnrec.write(sealed(chat()), path := tmp_path / "r.jsonl")
    handoff = ("handoff", path, "--to", "a/b", "--window", 9000, "-o", tmp_path / "h.jsonl")
    for command in (
        ("seal", path, "--sign-with", key),
        ("verify", path, "--trust", f"{key}.pub"),
        (*handoff, "--force", "--sign-with", key),
    ):
        assert f"signed by {signer}\n" in run(*command).stdout
        assert json.loads(run(*command, "--json").stdout)["signer"] == signer
