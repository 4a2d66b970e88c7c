"""Texts of our own, and their real counts. The estimate was not fitted to them.

After a change to a text, record the counts again in the setting of reference/generate/README.md:

    python tests/support/counted_texts.py NODE_MODULES
"""

import base64
import hashlib
import json
import sys
from pathlib import Path

RECORDED = Path(__file__).with_suffix(".json")
NOISE = hashlib.shake_128(b"noise").digest(3000)
PROSE = """\
The night train leaves Vienna at ten and reaches Venice in time for breakfast. We would rather not
fly, so please look for a sleeper with two beds, and tell us what it costs. My sister joins us in
Villach, and she cannot manage stairs, which rules out the upper deck.

I found three options. The cheapest is a couchette at 59 euros a head, but it has six berths and no
washbasin. A private compartment costs about twice as much, and **must be booked by Thursday**. If
neither suits you, the day train takes under eight hours and has a proper dining car.
"""
PYTHON = '''\
def cheapest_route(timetable: Timetable, start: str, goal: str, max_changes: int = 2):
    """Returns the legs of the cheapest journey, or None if there is none."""
    queue, seen = [(0, start, [])], set()
    while queue:
        fare, station, legs = heapq.heappop(queue)
        if station == goal:
            return legs
        if station in seen or len(legs) > max_changes:
            continue
        seen.add(station)
        for leg in timetable.departures(station, after=legs[-1].arrival if legs else None):
            heapq.heappush(queue, (fare + leg.price_in_cents, leg.destination, [*legs, leg]))
    logger.warning("no route from %s to %s", start, goal)
'''
TYPESCRIPT = """\
export async function bookSleeper(client: RailClient, request: BookingRequest): Promise<Ticket> {
\tconst offers = await client.searchOffers({ ...request, berths: request.travellers.length });
\tconst offer = offers.filter((each) => each.isRefundable).sort((a, b) => a.price - b.price)[0];
\tif (!offer) {
\t\tthrow new SoldOutError(`Nothing is left on ${request.date.toISOString()}`);
\t}
\t// The hold lapses after MAX_HOLD_MINUTES, so confirm at once.
\treturn client.confirm(await client.hold(offer.id), { sendReceipt: true });
}
"""
OUTPUT = "".join(
    f"tests/rail/test_{name}.py::test_{name}_{n} {'PASSED' if n % 5 else 'FAILED'} [{n * 3:3}%]\n"
    for n, name in enumerate(["fares", "berths", "refund", "timetable"] * 8)
)
EVERYDAY = {
    "prose": PROSE,
    "python": PYTHON,
    "typescript": TYPESCRIPT,
    "arguments": json.dumps({"path": "src/rail/book.ts", "content": TYPESCRIPT}),
    "numbered": "".join(f"{n:6}\t{line}\n" for n, line in enumerate(PYTHON.splitlines(), 95)),
    "json": json.dumps([{"id": n, "name": f"item {n}", "ok": True} for n in range(99)], indent=2),
    "output": OUTPUT,
}
TEXTS = EVERYDAY | {
    "german": "Wir möchten mit dem Nachtzug nach Wien fahren und brauchen ein Schlafwagenabteil. "
    "Meine Schwester steigt in Villach zu und kann keine Treppen steigen.",
    "polish": "Chcemy pojechać nocnym pociągiem do Wiednia i potrzebujemy przedziału sypialnego.",
    "chinese": "我们想坐夜车去维也纳。请不要安排飞机。两个人需要一间卧铺。" * 9,
    "japanese": "夜行列車でウィーンへ行きたいです。飛行機は使わず、二人用の寝台を探してください。",
    "korean": "야간 열차를 타고 빈에 가고 싶습니다. 비행기는 타지 않을 테니 침대칸을 찾아 주세요.",
    "russian": "Мы хотим поехать в Вену ночным поездом. " * 9,
    "hindi": "हम रात की रेलगाड़ी से वियना जाना चाहते हैं। कृपया दो लोगों के लिए जगह खोजिए।",
    "amharic": "ወደ ቪየና በባቡር መሄድ እንፈልጋለን። " * 9,
    "base64": base64.b64encode(NOISE).decode(),
    "hex": NOISE.hex(),
    "digits": " ".join(map(str, NOISE)),
    "emoji": "".join(chr(0x1F400 + byte) for byte in NOISE),
    "controls": "".join(chr(byte % 32) for byte in NOISE),
    "blanks": " " * 5000 + "\n" * 500 + "\r\n" * 500,
    "table": ("│ Vienna │ 22:10 │ ✓ │\n├" + "─" * 21 + "┤\n") * 20,
}


def digest(text):
    return hashlib.sha256(text.encode()).hexdigest()[:12]


if __name__ == "__main__":
    from generate.oracles import oracles

    counts = oracles(Path(sys.argv[1]))
    rows = (
        f'"{kind}": ' + json.dumps({"text": digest(text)} | {f: c(text) for f, c in counts.items()})
        for kind, text in TEXTS.items()
    )
    RECORDED.write_text("{\n" + ",\n".join(rows) + "\n}\n")
