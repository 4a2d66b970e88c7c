type: header
turnrec: "1.0"
id: r
---
- a
---
type: note
id: n2
kind: test
