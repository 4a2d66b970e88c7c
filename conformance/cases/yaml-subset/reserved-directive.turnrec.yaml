%OTHER a
---
type: header
turnrec: "1.0"
id: r
---
type: note
id: n2
kind: test
