type: header
turnrec: "1.0"
id: r
---
type: note
id: n1
kind: test
meta:
  x:
  - 2026-01-09
  - 2026-01-09T13:50:58Z
  - 2026-1-9t1:02:03.10
