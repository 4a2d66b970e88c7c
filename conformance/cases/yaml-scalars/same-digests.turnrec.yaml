type: header
turnrec: "1.0"
id: r
digest: "0ae3e72e1476946e3140ce9cf1972a3fe91ece876be9349a3a53b45fb5be72cd"
---
type: turn
id: u1
parent:
time: 2026-01-09T13:50:58
role: user
author: {kind: human}
origin: supplied
parts:
  - type: text
    text: no
    salt: "3730012158a1e6313e21a29a57b2a076"
digest: "dcaaafa079b925d6107427b21c9a9398315ddfe538482eb4b55d22b70306efb6"
---
type: turn
id: a1
parent: u1
role: assistant
author: {kind: model, provider: acme, model: alpha, named_by: response}
origin: generated
usage: {input: 010}
parts: [{type: text, text: Hello., salt: "4b4329678216031459359bfa99a88110"}]
digest: "d7866eafc40b3c393a85a96849ad81da5d1df3702522b1f0fc01ee32bf9cab63"
