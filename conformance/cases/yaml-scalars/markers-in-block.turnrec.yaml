type: header
turnrec: "1.0"
id: r
---
type: note
id: n1
kind: test
meta:
  x:
  - |
    ---
    ...
    %YAML 1.1
    # a
