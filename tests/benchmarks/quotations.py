"""Runs the audit's check of quotations on the summaries in any originals.

    python tests/benchmarks/quotations.py FILE ...

It lists each quotation that is not found, for you to read, and then counts them all.
"""

import sys
import warnings
from collections import Counter

import turnrec
from turnrec._audit.summaries import checked_quotations, said_in


def main(paths):
    warnings.simplefilter("ignore", turnrec.RecordWarning)
    counts = Counter(dict.fromkeys(["summaries", "with text", "found", "unchecked", "flagged"], 0))
    for path in paths:
        try:
            records = list(turnrec.each_from_format(path))
        except turnrec.Error:
            counts["files not imported"] += 1
            continue
        for record in records:
            texts = [said_in(entry) for entry in record if entry.get("method") == "summary"]
            counts.update({"summaries": len(texts), "with text": sum(map(bool, texts))})
            for each in checked_quotations(record):
                counts[each.verdict] += 1
                if each.verdict != "found":
                    print(f"{path}: {each.verdict}: {each.quotation.text!r}: {each.message}")
    print(", ".join(f"{count} {name}" for name, count in counts.items()))


if __name__ == "__main__":
    main(sys.argv[1:])
