"""The rule `seal-signature`, with the edges at which Ed25519 libraries disagree.

No library will make such signatures, so this holds just enough of RFC 8032's arithmetic. Each
forged signature satisfies the curve's equation unless its description says otherwise, so that only
the named condition rejects it.
"""

# The tables have one case a row.
# ruff: noqa: E501

import hashlib
from itertools import count

from build import ALICE, BOB, SEAL_TYPE, chained, changed, seal, sign, user
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from kit import EMPTY, invalid, valid, view
from securesystemslib.dsse import Envelope

P = 2**255 - 19
L = 2**252 + 27742317777372353535851937790883648493
D = -121665 * pow(121666, -1, P) % P
E = 0x05FC536D880238B13933C6D305ACDFD5F098EFF289F4C345B027B2C28F95E826
ZERO = (0, 1)


def plus(a, b):
    cross = D * a[0] * b[0] * a[1] * b[1]
    x = (a[0] * b[1] + a[1] * b[0]) * pow(1 + cross, -1, P)
    y = (a[1] * b[1] + a[0] * b[0]) * pow(1 - cross, -1, P)
    return x % P, y % P


def times(n, point):
    total = ZERO
    for bit in f"{n:b}":
        total = plus(total, total)
        if bit == "1":
            total = plus(total, point)
    return total


def point_at(y):
    """The point with this y and an even x, or None."""
    square = (y * y - 1) * pow(D * y * y + 1, -1, P) % P
    root = pow(square, (P + 3) // 8, P)
    for x in (root, root * pow(2, (P - 1) // 4, P) % P):
        if x * x % P == square:
            return (P - x if x % 2 else x), y
    return None


def little(number):
    return number.to_bytes(32, "little")


def encode(point):
    return little(point[1] | (point[0] % 2) << 255)


B = point_at(4 * pow(5, -1, P) % P)
SMALL = [times(n, point_at(E)) for n in range(8)]
assert {y for _, y in SMALL} == {0, 1, P - 1, E, P - E}
SECRET, NONCE = 0xA11CE, 0xB0B
NO_POINT = next(y for y in count(2) if point_at(y) is None)


def forged(a, r, *, a_bytes=None, r_bytes=None, holds=True):
    """A sealed record whose A and R are each given as (m, n), for m B + SMALL[n].

    With S = m(R) + k m(A), the cofactored equation always holds, and the cofactorless one when
    n(R) + k n(A) is a multiple of 8. Seal ids are tried until k makes that as `holds` says.
    """
    key, nonce = (encode(plus(times(m, B), SMALL[n])) for m, n in (a, r))
    key, nonce = a_bytes or key, r_bytes or nonce
    for attempt in count(1):
        entries = chained(seal(f"s{attempt}", key=key.hex()))
        message = Envelope(entries[1]["digest"].encode(), SEAL_TYPE, {}).pae()
        whole = int.from_bytes(hashlib.sha512(nonce + key + message).digest(), "little")
        k = whole % L
        # Where it can matter, leaving k unreduced must give the other answer.
        unreduced_differs = not (a[0] and a[1]) or ((r[1] + whole * a[1]) % 8 == 0) != holds
        if ((r[1] + k * a[1]) % 8 == 0) == holds and unreduced_differs:
            return changed(entries, 1, signature=(nonce + little((r[0] + k * a[0]) % L)).hex())
    return None


def bad(name, description, entries, line=None):
    invalid(f"seal-signature/{name}", description, entries, line)


SIGNED = chained(user("u1"), seal(key=ALICE))
DIGEST = SIGNED[2]["digest"]
R, S = bytes.fromhex(SIGNED[2]["signature"][:64]), bytes.fromhex(SIGNED[2]["signature"][64:])
S_NUMBER = int.from_bytes(S, "little")
bare = Ed25519PrivateKey.from_private_bytes(ALICE).sign

# fmt: off
valid("seal-signature/two-signers", "Two signed seals and an unsigned one follow each other.",
      chained(user("u1"), seal(key=ALICE), seal("s2", key=BOB), seal("s3")), view("u1", "u1"))
valid("seal-signature/other-nonce", "The nonce is not RFC 8032's, which no verifier can tell.", forged((SECRET, 0), (NONCE, 0)), EMPTY)
valid("seal-signature/mixed-order-key", "The key has a small-order component, and the cofactorless equation holds.", forged((SECRET, 1), (NONCE, 0)), EMPTY)
valid("seal-signature/mixed-order-key-and-r", "The key and R have small-order components that cancel.", forged((SECRET, 1), (NONCE, 3)), EMPTY)

for name, description, signature in [
    ("other-signer", "Another key made the signature.", bytes.fromhex(sign(BOB, DIGEST))),
    ("previous-digest", "The signature is over the previous entry's digest.", bytes.fromhex(sign(ALICE, SIGNED[1]["digest"]))),
    ("other-type", "The signature is for another payload type.", bytes.fromhex(sign(ALICE, DIGEST, "application/json"))),
    ("no-dsse", "The signature is over the digest in hex alone.", bare(DIGEST.encode())),
    ("digest-in-bytes", "The payload is the digest's 32 bytes.", bare(Envelope(bytes.fromhex(DIGEST), SEAL_TYPE, {}).pae())),
    ("zeros", "The signature is all zeros.", bytes(64)),
    ("s-off-by-one", "S is one too large for the equation.", R + little(S_NUMBER + 1)),
    ("s-plus-l", "L was added to S.", R + little(S_NUMBER + L)),
    ("s-plus-8-l", "Eight times L was added to S.", R + little(S_NUMBER + 8 * L)),
    ("r-negated", "The sign bit of R was flipped, which breaks the equation.", R[:31] + bytes([R[31] ^ 0x80]) + S),
    ("r-off-the-curve", "R is not a point.", little(NO_POINT) + S),
]:
    bad(name, description, changed(SIGNED, 2, signature=signature.hex()))
bad("earlier-seal", "The first of two seals has a wrong signature.",
    changed(chained(seal(key=ALICE), seal("s2", key=ALICE)), 1, signature=SIGNED[2]["signature"]), 2)
THREE = chained(seal(key=ALICE), user("u1"), seal("s2", key=ALICE), seal("s3", key=BOB))
bad("second-seal", "The second seal repeats the first one's key and signature.", changed(THREE[:4], 3, signature=THREE[1]["signature"]))
bad("middle-seal", "The second of three seals has a wrong signature.", changed(THREE, 3, signature=THREE[1]["signature"]), 4)
bad("earlier-seals-key", "A seal is signed by the previous seal's key, and not its own.", changed(THREE, 4, signature=sign(ALICE, THREE[4]["digest"])))
bad("after-unsigned-seal", "A wrong signature follows an unsigned seal.", changed(chained(seal(), seal("s2", key=ALICE)), 2, signature=SIGNED[2]["signature"]))
bad("key-off-the-curve", "The key is not a point.", forged((SECRET, 0), (NONCE, 0), a_bytes=little(NO_POINT)))
bad("cofactored-only-r", "R has a small-order component, so only the cofactored equation holds.", forged((SECRET, 0), (NONCE, 1), holds=False))
bad("cofactored-only-key", "The key has a small-order component, and only the cofactored equation holds.", forged((SECRET, 1), (NONCE, 0), holds=False))
for n in range(8):
    bad(f"small-order-key-{n}", f"The key is {n} times a point of order 8.", forged((0, n), (NONCE, 0)))
    bad(f"small-order-r-{n}", f"R is {n} times a point of order 8.", forged((SECRET, 1 if n else 0), (0, n)))
ORDER_4 = SMALL.index(point_at(0))
for name, what, n, spelled in [
    ("y-is-p", "has y = p, for 0", ORDER_4, little(P)),
    ("y-is-p-plus-1", "has y = p + 1, for 1", 0, little(P + 1)),
    ("negative-zero", "is the neutral point with its sign bit set", 0, little(1 | 1 << 255)),
]:
    bad(f"key-{name}", f"The key {what}.", forged((0, n), (NONCE, 0), a_bytes=spelled))
    bad(f"r-{name}", f"R {what}.", forged((SECRET, 1 if n else 0), (0, n), r_bytes=spelled))
# fmt: on
