"""Made-up secrets, the ways in which they are repeated, and a search of every byte for them."""

import base64
import json
import re

SECRETS = [
    "tok-4f9a2c77b1",
    "zz-live-Qm7Rt2Vx9_Lp4Nc8Hd3Kw6Zb5",
    "7482913065820417",
    "74829x3065",
    "Swordfishtrombone",
]


def _basic(secret):
    return base64.b64encode(f"ann:{secret}".encode()).decode()


def wrapped(secret, chance):
    return chance.choice(
        [
            f"use {secret}.",
            f"DEPLOY_TOKEN={secret}",
            f"https://ann:{secret}@example.invalid/?key={secret}&page=2",
            json.dumps(json.dumps({"key": f"\n{secret}"})),
            f"\x1b[01;31m{secret[:3]}\x1b[m{secret[3:]}",
            f"Authorization: Basic {_basic(secret)}",
            f"密码是{secret}。",
        ]
    )


def holding(secret, folder):
    # `wrapped` may put a colour code after the third character.
    rest = secret[3:]
    assert not re.fullmatch("[0-9a-f]{,12}", rest), f"a random salt or digest may hold {rest}"
    needles = [rest.encode(), _basic(secret).encode()]
    files = (path for path in folder.rglob("*") if path.is_file())
    return sorted(path for path in files if any(map(path.read_bytes().__contains__, needles)))


def assert_gone(secret, folder):
    for path in holding(secret, folder):
        lines = [line for line in path.read_text("utf-8").splitlines() if secret[3:] in line]
        raise AssertionError(f"{path} holds {secret}: {lines[:1]}")
