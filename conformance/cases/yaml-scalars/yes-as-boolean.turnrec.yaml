type: header
turnrec: "1.0"
id: r
---
{type: compaction, id: c1, parent: null, method: trim, context: [],
 author: {kind: harness}, inferred: yes}
---
type: note
id: n2
kind: test
