---
type: header
turnrec: "1.0"
id: rec-c39b7a0a6aa60c8d
meta:
  original:
    saved: "2026-02-03T04:05:06"
  title: "Voice Conversation: acme/m-1"
  salt: "69c68b5a037a05ed923e6ddc496dae75"
digest: adc4fd80fbef09312940b2f0ac553bf744f21f3de8565b13c71439e56b2d44fc
---
type: turn
id: t2
parent: null
role: user
author:
  kind: unknown
origin: supplied
parts:
  - type: text
    text: "Is the café open?"
    salt: a4bf7bdc2b0d5df3b2bdd195420e9b1f
digest: "63ed4371d2adb29c5221b5feda8412a641d7bb11978aa9a3685fe082b4920e0b"
---
type: turn
id: t3
parent: t2
role: assistant
author:
  kind: model
  provider: acme
  model: m-1
  named_by: request
origin: generated
parts:
  - type: text
    text: " It is.\n\n---\n\n**Hours:** nine to five."
    salt: "2ff21d40c1fe77b34769136fef9fdd91"
digest: b5c8c4827666ce405feadadbcc5f368eeb48d8edfd639137d4a4c6b37bbd4535
---
type: note
id: n4
kind: import
time: "2026-12-31T10:32:26.710Z"
meta:
  format: markdown
  sha256: "819d8f1e42ddb4bd2cb2df2a88069fbae105d0ac75643821c2e94c2104828ef4"
  inferred:
    - "turns begin at speaker labels, which a message could also quote"
  losses: []
  salt: dc2d8ba4e3c075cf768a345720748d4f
digest: b0c12407aa0e6b6fc5fe2b28473a85e46bcd57b9f46279d60d50b49d99b2d69c
---
type: seal
id: s5
time: "2026-12-31T10:32:26.711Z"
digest: "1016bedbcc982ef260a2e3b075f586a493c363189c417f07500c50802266914b"
