type: header
turnrec: "1.0"
id: r
---
null
---
type: note
id: n2
kind: test
