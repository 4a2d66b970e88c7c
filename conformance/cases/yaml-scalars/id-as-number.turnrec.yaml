type: header
turnrec: "1.0"
id: r
---
type: note
id: 1e3
kind: test
---
type: note
id: n2
kind: test
