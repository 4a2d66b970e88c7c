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
from turnrec._files.keys import private_key, public_keys

KEY = ed25519.Ed25519PrivateKey.generate()
HEX = KEY.public_key().public_bytes_raw().hex()
SSH = KEY.public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH)
PEM = KEY.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)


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
    assert public_keys(tmp_path / "k.pub") == {HEX}


def test_a_public_key_may_be_given_itself():
    assert public_keys([HEX, SSH.decode(), PEM.decode(), KEY.public_key()]) == {HEX}


@pytest.mark.parametrize("data", [b"# " + SSH, b"@revoked * " + SSH, b"hello", b"ssh-ed25519 AAAA"])
def test_a_file_without_a_usable_public_key_is_refused(tmp_path, data):
    (tmp_path / "k.pub").write_bytes(data)
    with pytest.raises(turnrec.Error, match=r"k\.pub"):
        public_keys(tmp_path / "k.pub")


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
        public_keys(key)


def test_a_wrong_passphrase_for_an_authenticated_cipher(tmp_path):
    cipher = ["-Z", "aes256-gcm@openssh.com", "-a", "1"]
    command = [need("ssh-keygen"), "-q", "-t", "ed25519", "-N", "opens", *cipher]
    subprocess.run([*command, "-f", tmp_path / "k"], check=True)
    with pytest.raises(turnrec.Error, match="the passphrase is wrong"):
        private_key(tmp_path / "k", lambda: "wrong")


def test_a_key_that_is_listed_and_revoked_is_not_trusted(tmp_path):
    path, revoked = tmp_path / "signers", b"me " + SSH + b"\n@revoked * " + SSH + b"\n"
    path.write_bytes(revoked + b"ab" * 32)
    assert public_keys(path) == {"ab" * 32}
    path.write_bytes(revoked)
    with pytest.raises(turnrec.Error, match="revoked"):
        public_keys(path)
