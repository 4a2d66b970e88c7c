type: header
turnrec: "1.0"
id: r
---
type: note
id: n1
kind: test
meta:
  x:
  - tRUE
  - nULL
  - None
  - NaN
  - inf
  - .Nan
  - -.nan
