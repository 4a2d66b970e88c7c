type: header
turnrec: "1.0"
id: r
---
type: note
id: n1
kind: test
meta:
  x:
  - no
  - No
  - NO
  - yes
  - Yes
  - on
  - off
  - Off
  - y
  - n
  - Y
  - N
