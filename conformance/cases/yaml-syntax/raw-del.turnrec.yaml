type: header
turnrec: "1.0"
id: r
---
type: note
id: n1
kind: test
meta:
  x: ab
---
type: note
id: n2
kind: test
