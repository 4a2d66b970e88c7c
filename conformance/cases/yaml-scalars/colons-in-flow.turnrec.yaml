type: header
turnrec: "1.0"
id: r
---
type: note
id: n1
kind: test
meta:
  x:
  - [a: ]
  - [a: 1]
  - {"a":1}
  - [a:b]
