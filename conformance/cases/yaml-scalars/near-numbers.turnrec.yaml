type: header
turnrec: "1.0"
id: r
---
type: note
id: n1
kind: test
meta:
  x:
  - 0b11
  - -0x1
  - +0o7
  - 0X1F
  - 0O7
  - 0o8
  - 1e
  - .
  - +
