type: header
turnrec: "1.0"
id: r
---
type: note
id: n1
kind: test
meta:
  x:
  - 1e3
  - 1E-7
  - .5
  - -.5
  - 1.
  - +1.5e1
