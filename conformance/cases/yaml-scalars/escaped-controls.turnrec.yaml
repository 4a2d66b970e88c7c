type: header
turnrec: "1.0"
id: r
---
type: note
id: n1
kind: test
meta:
  x:
  - "\x7f\x80\x9f\ufffe\uffff"
