type: header
turnrec: "1.0"
id: r
---
type: note
id: n1
kind: test
meta:
  x:
  - 1:30
  - 190:20:30
  - 1:30.5
