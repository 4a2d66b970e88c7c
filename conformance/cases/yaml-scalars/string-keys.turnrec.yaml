type: header
turnrec: "1.0"
id: r
---
type: note
id: n1
kind: test
meta:
  "<<": 1
  "1": 2
  no: 3
  2026-01-09: 4
  ? a
  : 5
  __proto__: 6
