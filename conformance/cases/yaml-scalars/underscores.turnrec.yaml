type: header
turnrec: "1.0"
id: r
---
type: note
id: n1
kind: test
meta:
  x:
  - 1_000
  - 1_0.5
  - 0x_1
  - 0o1_0
  - 1_
