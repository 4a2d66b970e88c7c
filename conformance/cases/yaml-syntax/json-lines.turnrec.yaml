type: header
turnrec: "1.0"
id: r
---
{a: 1}
{a: 2}
---
type: note
id: n2
kind: test
