type: header
turnrec: "1.0"
id: r
---
type: note
id: n1
kind: test
meta:
  x:
  - "\0\a\b\t\n\v\f\r\e\ \"\/\\"
  - "\N\_\L\P\xe9\u20ac\U0001F600"
