---
type: header
id: rec-d465e86c3baf743f
turnrec: "1.0"
meta:
  original:
    saved: "2026-02-03T04:05:06"
  title: "Voice Conversation: acme/m-1"
  salt: "15af021a6a5016ddd97c2a094c9fceaf"
digest: ad5c59882be35a244460a95af998d45495097d721146fcbfb7e7e7f6f8cc0ddc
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
    salt: d90aa76be13f3f149ad619653202bcd3
digest: "6e1f14288a72f1ac0a7ecb6a6c3f4c8bc0020a02e86db6474d8b0cad02fec5bd"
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
    salt: "99bf7213d5a1797210a5137f64e0d16e"
digest: b1f5a97441a48afaae8b8f8d72b12c4f08ee1bba80139e254042d2d2f2c8a001
---
type: note
id: n4
kind: import
time: "2026-12-26T10:20:08.793Z"
meta:
  format: markdown
  inferred:
    - "turns begin at speaker labels, which a message could also quote"
  losses: []
  salt: a6064f979c2e8233c8e623c5e39fffae
digest: e37e49e18985e272f4d2a2f69aa86d690608b1bffeead230162521ca93b93459
---
type: seal
id: s5
time: "2026-12-26T10:20:08.793Z"
digest: d5cb26a415d3ed8b1aa971aca22cd406289bd16d1a2a5cd0a7b627da62121f17
