---
type: header
id: rec-8b1a2e1b9741b4b4
turnrec: "1.0"
time: "2026-12-26T10:20:08.817Z"
meta:
  title: Tides
  salt: "6a55dfa36fc20ec642d221dc8f6b4adc"
digest: "0215c005afd57bda18e3d88b39c6b5396943ed11b28a1aaf82712685326d0caa"
---
type: turn
id: t2
parent: null
time: "2026-12-26T10:20:08.818Z"
role: system
author:
  kind: harness
origin: supplied
parts:
  - type: text
    text: "You keep the harbour's tide tables."
    salt: "0cbd431722c2c2569aa15d00d9b22af9"
digest: "29f1650a19623abe9b75464374d03e86d9c6608b71497cad7fad0297719e2ca0"
---
type: turn
id: t3
parent: t2
time: "2026-12-26T10:20:08.819Z"
role: user
author:
  kind: human
origin: supplied
parts:
  - type: text
    text: "Check day 0. Mind the spring tide at the north quay. Mind the spring tide at the north quay. Mind the spring tide at the north quay. Mind the spring tide at the north quay. Mind the spring tide at the north quay. Mind the spring tide at the north quay. "
    salt: "84112d687d00ce219d44a6ac5f32bfe1"
digest: "1c4b30f22cc0028a00bacd2a1d71230346316d15bc010d80fe37399c50b522f3"
---
type: turn
id: t4
parent: t3
time: "2026-12-26T10:20:08.820Z"
role: assistant
author:
  kind: model
  provider: anthropic
  model: claude-sonnet-4-6
  named_by: response
origin: generated
parts:
  - type: reasoning
    text: Read it first.
    vendor:
      format: anthropic
      data: "{}"
    opaque:
      issuer: anthropic
      data: c2ln
    salt: "1a62f740241bf5f1cda84e8ea3644b90"
  - type: tool_call
    call: k1
    name: read
    arguments: "{\"path\":\"tides/0.txt\"}"
    vendor:
      format: anthropic
      data: "{\"id\":\"k0\"}"
    salt: "6df4fa0f42eb68e645b229523022b180"
usage:
  input: 90
  output: 9
digest: "42fc7b6e9ea608c4c344de001d03c03af447ba8918d76f4a08120a49027c53fd"
---
type: turn
id: t5
parent: t4
time: "2026-12-26T10:20:08.821Z"
role: tool
author:
  kind: tool
origin: supplied
parts:
  - type: tool_result
    call: k1
    content:
      - type: text
        text: |-
          day 0, hour 0: 0 dm
          day 0, hour 1: 7 dm
          day 0, hour 2: 14 dm
          day 0, hour 3: 2 dm
          day 0, hour 4: 9 dm
          day 0, hour 5: 16 dm
          day 0, hour 6: 4 dm
          day 0, hour 7: 11 dm
          day 0, hour 8: 18 dm
          day 0, hour 9: 6 dm
          day 0, hour 10: 13 dm
          day 0, hour 11: 1 dm
          day 0, hour 12: 8 dm
          day 0, hour 13: 15 dm
          day 0, hour 14: 3 dm
          day 0, hour 15: 10 dm
          day 0, hour 16: 17 dm
          day 0, hour 17: 5 dm
          day 0, hour 18: 12 dm
          day 0, hour 19: 0 dm
          day 0, hour 20: 7 dm
          day 0, hour 21: 14 dm
          day 0, hour 22: 2 dm
          day 0, hour 23: 9 dm
          day 0, hour 24: 16 dm
          day 0, hour 25: 4 dm
          day 0, hour 26: 11 dm
          day 0, hour 27: 18 dm
          day 0, hour 28: 6 dm
          day 0, hour 29: 13 dm
          day 0, hour 30: 1 dm
          day 0, hour 31: 8 dm
          day 0, hour 32: 15 dm
          day 0, hour 33: 3 dm
          day 0, hour 34: 10 dm
          day 0, hour 35: 17 dm
          day 0, hour 36: 5 dm
          day 0, hour 37: 12 dm
          day 0, hour 38: 0 dm
          day 0, hour 39: 7 dm
          day 0, hour 40: 14 dm
          day 0, hour 41: 2 dm
          day 0, hour 42: 9 dm
          day 0, hour 43: 16 dm
          day 0, hour 44: 4 dm
          day 0, hour 45: 11 dm
          day 0, hour 46: 18 dm
          day 0, hour 47: 6 dm
          day 0, hour 48: 13 dm
          day 0, hour 49: 1 dm
          day 0, hour 50: 8 dm
          day 0, hour 51: 15 dm
          day 0, hour 52: 3 dm
          day 0, hour 53: 10 dm
          day 0, hour 54: 17 dm
          day 0, hour 55: 5 dm
          day 0, hour 56: 12 dm
          day 0, hour 57: 0 dm
          day 0, hour 58: 7 dm
          day 0, hour 59: 14 dm
          day 0, hour 60: 2 dm
          day 0, hour 61: 9 dm
          day 0, hour 62: 16 dm
          day 0, hour 63: 4 dm
          day 0, hour 64: 11 dm
          day 0, hour 65: 18 dm
          day 0, hour 66: 6 dm
          day 0, hour 67: 13 dm
          day 0, hour 68: 1 dm
          day 0, hour 69: 8 dm
    salt: "2f72a2100fecaaaf50d9ce054611c66c"
digest: "53e11772dc56bbc1cd2e5813a62d3c43a25e0a8c13bbebc238b08f6a4342986b"
---
type: turn
id: t6
parent: t5
time: "2026-12-26T10:20:08.822Z"
role: assistant
author:
  kind: model
  provider: anthropic
  model: claude-sonnet-4-6
  named_by: response
origin: generated
parts:
  - type: text
    text: Day 0 is right.
    salt: "3cb365459a2a265e7b103a561f29b7b4"
usage:
  input: 90
  output: 9
digest: "11da2cbe48d10c0bd56b29ac05fb35980906c535badbdf2957c86691fa1c9393"
---
type: turn
id: t7
parent: t6
time: "2026-12-26T10:20:08.823Z"
role: user
author:
  kind: human
origin: supplied
parts:
  - type: text
    text: "Check day 1. Mind the spring tide at the north quay. Mind the spring tide at the north quay. Mind the spring tide at the north quay. Mind the spring tide at the north quay. Mind the spring tide at the north quay. Mind the spring tide at the north quay. "
    salt: "1dc6b83bfd0d4c2e23d5d8a375d6cf36"
digest: "5fa694466e26bd303df4b4717da105cf63090cb8ffed87f91218d045ffd08f1c"
---
type: turn
id: t8
parent: t7
time: "2026-12-26T10:20:08.824Z"
role: assistant
author:
  kind: model
  provider: anthropic
  model: claude-sonnet-4-6
  named_by: response
origin: generated
parts:
  - type: reasoning
    text: Read it first.
    vendor:
      format: anthropic
      data: "{}"
    opaque:
      issuer: anthropic
      data: c2ln
    salt: eb6b91aa41eba69bee0d832b03185abf
  - type: tool_call
    call: k2
    name: read
    arguments: "{\"path\":\"tides/1.txt\"}"
    vendor:
      format: anthropic
      data: "{\"id\":\"k1\"}"
    salt: "790449f9e572887bc9f7c59556e2126f"
usage:
  input: 90
  output: 9
digest: a09896270d79a4ea11e7f19980f7be647ba75530413557057c73c6044d8ec6e9
---
type: turn
id: t9
parent: t8
time: "2026-12-26T10:20:08.824Z"
role: tool
author:
  kind: tool
origin: supplied
parts:
  - type: tool_result
    call: k1
    content:
      - type: text
        text: |-
          key sk-old123
          day 1, hour 0: 0 dm
          day 1, hour 1: 7 dm
          day 1, hour 2: 14 dm
          day 1, hour 3: 2 dm
          day 1, hour 4: 9 dm
          day 1, hour 5: 16 dm
          day 1, hour 6: 4 dm
          day 1, hour 7: 11 dm
          day 1, hour 8: 18 dm
          day 1, hour 9: 6 dm
          day 1, hour 10: 13 dm
          day 1, hour 11: 1 dm
          day 1, hour 12: 8 dm
          day 1, hour 13: 15 dm
          day 1, hour 14: 3 dm
          day 1, hour 15: 10 dm
          day 1, hour 16: 17 dm
          day 1, hour 17: 5 dm
          day 1, hour 18: 12 dm
          day 1, hour 19: 0 dm
          day 1, hour 20: 7 dm
          day 1, hour 21: 14 dm
          day 1, hour 22: 2 dm
          day 1, hour 23: 9 dm
          day 1, hour 24: 16 dm
          day 1, hour 25: 4 dm
          day 1, hour 26: 11 dm
          day 1, hour 27: 18 dm
          day 1, hour 28: 6 dm
          day 1, hour 29: 13 dm
          day 1, hour 30: 1 dm
          day 1, hour 31: 8 dm
          day 1, hour 32: 15 dm
          day 1, hour 33: 3 dm
          day 1, hour 34: 10 dm
          day 1, hour 35: 17 dm
          day 1, hour 36: 5 dm
          day 1, hour 37: 12 dm
          day 1, hour 38: 0 dm
          day 1, hour 39: 7 dm
          day 1, hour 40: 14 dm
          day 1, hour 41: 2 dm
          day 1, hour 42: 9 dm
          day 1, hour 43: 16 dm
          day 1, hour 44: 4 dm
          day 1, hour 45: 11 dm
          day 1, hour 46: 18 dm
          day 1, hour 47: 6 dm
          day 1, hour 48: 13 dm
          day 1, hour 49: 1 dm
          day 1, hour 50: 8 dm
          day 1, hour 51: 15 dm
          day 1, hour 52: 3 dm
          day 1, hour 53: 10 dm
          day 1, hour 54: 17 dm
          day 1, hour 55: 5 dm
          day 1, hour 56: 12 dm
          day 1, hour 57: 0 dm
          day 1, hour 58: 7 dm
          day 1, hour 59: 14 dm
          day 1, hour 60: 2 dm
          day 1, hour 61: 9 dm
          day 1, hour 62: 16 dm
          day 1, hour 63: 4 dm
          day 1, hour 64: 11 dm
          day 1, hour 65: 18 dm
          day 1, hour 66: 6 dm
          day 1, hour 67: 13 dm
          day 1, hour 68: 1 dm
          day 1, hour 69: 8 dm
    salt: f58c834abcbfc94bbede1b8832c14500
digest: "7b2ce3e2559a19ae2f9aaea6b5580323a1c0301ad91298759045980b441fc853"
---
type: turn
id: t10
parent: t9
time: "2026-12-26T10:20:08.825Z"
role: assistant
author:
  kind: model
  provider: anthropic
  model: claude-sonnet-4-6
  named_by: response
origin: generated
parts:
  - type: text
    text: Day 1 is right.
    salt: "0027756d2815a623cb98e1ee6d8715cd"
usage:
  input: 90
  output: 9
digest: "0d4c116697e54f893400ee2237acd7ac7c2967004512bdd28ae2e3ca00e1bea1"
---
type: turn
id: t11
parent: t10
time: "2026-12-26T10:20:08.826Z"
role: user
author:
  kind: human
origin: supplied
parts:
  - type: text
    text: "Check day 2. Mind the spring tide at the north quay. Mind the spring tide at the north quay. Mind the spring tide at the north quay. Mind the spring tide at the north quay. Mind the spring tide at the north quay. Mind the spring tide at the north quay. "
    salt: "2aa512d71cc9f564fe24f8bab1b1a8f7"
digest: a29e26a90377a6c88b0254001412fbf4b855676ff45aa1cd9fe998cd368800d1
---
type: turn
id: t12
parent: t11
time: "2026-12-26T10:20:08.827Z"
role: assistant
author:
  kind: model
  provider: anthropic
  model: claude-sonnet-4-6
  named_by: response
origin: generated
parts:
  - type: reasoning
    text: Read it first.
    vendor:
      format: anthropic
      data: "{}"
    opaque:
      issuer: anthropic
      data: c2ln
    salt: "58a7d773fa5fd75e53e9089ccfecdf0e"
  - type: tool_call
    call: k3
    name: read
    arguments: "{\"path\":\"tides/2.txt\"}"
    vendor:
      format: anthropic
      data: "{\"id\":\"k2\"}"
    salt: "40443b1f7b31898a7978eb146d24f32e"
usage:
  input: 90
  output: 9
digest: "04c2fac7c8325b93228fe87e13f160b60ef2062fcb6b1bd8787b01b10bb9fd74"
---
type: turn
id: t13
parent: t12
time: "2026-12-26T10:20:08.827Z"
role: tool
author:
  kind: tool
origin: supplied
parts:
  - type: tool_result
    call: k2
    content:
      - type: text
        text: |-
          day 2, hour 0: 0 dm
          day 2, hour 1: 7 dm
          day 2, hour 2: 14 dm
          day 2, hour 3: 2 dm
          day 2, hour 4: 9 dm
          day 2, hour 5: 16 dm
          day 2, hour 6: 4 dm
          day 2, hour 7: 11 dm
          day 2, hour 8: 18 dm
          day 2, hour 9: 6 dm
          day 2, hour 10: 13 dm
          day 2, hour 11: 1 dm
          day 2, hour 12: 8 dm
          day 2, hour 13: 15 dm
          day 2, hour 14: 3 dm
          day 2, hour 15: 10 dm
          day 2, hour 16: 17 dm
          day 2, hour 17: 5 dm
          day 2, hour 18: 12 dm
          day 2, hour 19: 0 dm
          day 2, hour 20: 7 dm
          day 2, hour 21: 14 dm
          day 2, hour 22: 2 dm
          day 2, hour 23: 9 dm
          day 2, hour 24: 16 dm
          day 2, hour 25: 4 dm
          day 2, hour 26: 11 dm
          day 2, hour 27: 18 dm
          day 2, hour 28: 6 dm
          day 2, hour 29: 13 dm
          day 2, hour 30: 1 dm
          day 2, hour 31: 8 dm
          day 2, hour 32: 15 dm
          day 2, hour 33: 3 dm
          day 2, hour 34: 10 dm
          day 2, hour 35: 17 dm
          day 2, hour 36: 5 dm
          day 2, hour 37: 12 dm
          day 2, hour 38: 0 dm
          day 2, hour 39: 7 dm
          day 2, hour 40: 14 dm
          day 2, hour 41: 2 dm
          day 2, hour 42: 9 dm
          day 2, hour 43: 16 dm
          day 2, hour 44: 4 dm
          day 2, hour 45: 11 dm
          day 2, hour 46: 18 dm
          day 2, hour 47: 6 dm
          day 2, hour 48: 13 dm
          day 2, hour 49: 1 dm
          day 2, hour 50: 8 dm
          day 2, hour 51: 15 dm
          day 2, hour 52: 3 dm
          day 2, hour 53: 10 dm
          day 2, hour 54: 17 dm
          day 2, hour 55: 5 dm
          day 2, hour 56: 12 dm
          day 2, hour 57: 0 dm
          day 2, hour 58: 7 dm
          day 2, hour 59: 14 dm
          day 2, hour 60: 2 dm
          day 2, hour 61: 9 dm
          day 2, hour 62: 16 dm
          day 2, hour 63: 4 dm
          day 2, hour 64: 11 dm
          day 2, hour 65: 18 dm
          day 2, hour 66: 6 dm
          day 2, hour 67: 13 dm
          day 2, hour 68: 1 dm
          day 2, hour 69: 8 dm
    salt: "80ddb52dea4b470482afd57ee3c45253"
digest: d0bdb8d284cd0a7363e39a1f584a7d9032a22246d61f52edf7df53b2d5ed9c9a
---
type: turn
id: t14
parent: t13
time: "2026-12-26T10:20:08.828Z"
role: assistant
author:
  kind: model
  provider: anthropic
  model: claude-sonnet-4-6
  named_by: response
origin: generated
parts:
  - type: text
    text: Day 2 is right.
    salt: "0059e61331cdf5951aaf49c8465db24b"
usage:
  input: 90
  output: 9
digest: "7d34cf7455f2f0d1db21bdd3acf3e129926f561980ef14486af512fc16fedb00"
---
type: turn
id: t15
parent: t14
time: "2026-12-26T10:20:08.828Z"
role: user
author:
  kind: human
origin: supplied
parts:
  - type: text
    text: "Check day 3. Mind the spring tide at the north quay. Mind the spring tide at the north quay. Mind the spring tide at the north quay. Mind the spring tide at the north quay. Mind the spring tide at the north quay. Mind the spring tide at the north quay. "
    salt: "1d0348f4c864c8ff88fd5c36b650663b"
digest: a451d9b1cde563beedd8b8c123a37e17e15098f03196355fbbc2ca19a4529604
---
type: turn
id: t16
parent: t15
time: "2026-12-26T10:20:08.829Z"
role: assistant
author:
  kind: model
  provider: anthropic
  model: claude-sonnet-4-6
  named_by: response
origin: generated
parts:
  - type: reasoning
    text: Read it first.
    vendor:
      format: anthropic
      data: "{}"
    opaque:
      issuer: anthropic
      data: c2ln
    salt: c40cee4de5c734abba241707ecfcece0
  - type: tool_call
    call: k4
    name: read
    arguments: "{\"path\":\"tides/3.txt\"}"
    vendor:
      format: anthropic
      data: "{\"id\":\"k3\"}"
    salt: "0189ab30adf7264f37bb7734952d2253"
usage:
  input: 90
  output: 9
digest: "04b64d0dd5fe002523af2ad3ff6972bdaf7a713635351f8a28cddd08e1768b14"
---
type: turn
id: t17
parent: t16
time: "2026-12-26T10:20:08.830Z"
role: tool
author:
  kind: tool
origin: supplied
parts:
  - type: tool_result
    call: k3
    content:
      - type: text
        text: |-
          day 3, hour 0: 0 dm
          day 3, hour 1: 7 dm
          day 3, hour 2: 14 dm
          day 3, hour 3: 2 dm
          day 3, hour 4: 9 dm
          day 3, hour 5: 16 dm
          day 3, hour 6: 4 dm
          day 3, hour 7: 11 dm
          day 3, hour 8: 18 dm
          day 3, hour 9: 6 dm
          day 3, hour 10: 13 dm
          day 3, hour 11: 1 dm
          day 3, hour 12: 8 dm
          day 3, hour 13: 15 dm
          day 3, hour 14: 3 dm
          day 3, hour 15: 10 dm
          day 3, hour 16: 17 dm
          day 3, hour 17: 5 dm
          day 3, hour 18: 12 dm
          day 3, hour 19: 0 dm
          day 3, hour 20: 7 dm
          day 3, hour 21: 14 dm
          day 3, hour 22: 2 dm
          day 3, hour 23: 9 dm
          day 3, hour 24: 16 dm
          day 3, hour 25: 4 dm
          day 3, hour 26: 11 dm
          day 3, hour 27: 18 dm
          day 3, hour 28: 6 dm
          day 3, hour 29: 13 dm
          day 3, hour 30: 1 dm
          day 3, hour 31: 8 dm
          day 3, hour 32: 15 dm
          day 3, hour 33: 3 dm
          day 3, hour 34: 10 dm
          day 3, hour 35: 17 dm
          day 3, hour 36: 5 dm
          day 3, hour 37: 12 dm
          day 3, hour 38: 0 dm
          day 3, hour 39: 7 dm
          day 3, hour 40: 14 dm
          day 3, hour 41: 2 dm
          day 3, hour 42: 9 dm
          day 3, hour 43: 16 dm
          day 3, hour 44: 4 dm
          day 3, hour 45: 11 dm
          day 3, hour 46: 18 dm
          day 3, hour 47: 6 dm
          day 3, hour 48: 13 dm
          day 3, hour 49: 1 dm
          day 3, hour 50: 8 dm
          day 3, hour 51: 15 dm
          day 3, hour 52: 3 dm
          day 3, hour 53: 10 dm
          day 3, hour 54: 17 dm
          day 3, hour 55: 5 dm
          day 3, hour 56: 12 dm
          day 3, hour 57: 0 dm
          day 3, hour 58: 7 dm
          day 3, hour 59: 14 dm
          day 3, hour 60: 2 dm
          day 3, hour 61: 9 dm
          day 3, hour 62: 16 dm
          day 3, hour 63: 4 dm
          day 3, hour 64: 11 dm
          day 3, hour 65: 18 dm
          day 3, hour 66: 6 dm
          day 3, hour 67: 13 dm
          day 3, hour 68: 1 dm
          day 3, hour 69: 8 dm
    salt: "69d644aac3e701b3aa35dc9be5b0822c"
digest: "7f3b6eb7ce8dfb7d185444bf57615c1c15ef1a6a2ba2eab0d9b9b8c85e7e9426"
---
type: turn
id: t18
parent: t17
time: "2026-12-26T10:20:08.831Z"
role: assistant
author:
  kind: model
  provider: anthropic
  model: claude-sonnet-4-6
  named_by: response
origin: generated
parts:
  - type: text
    text: Day 3 is right.
    salt: a34f6cdfffc36bde7c92b536c49070d8
usage:
  input: 90
  output: 9
digest: c8778cb039777fbf1d76b7616fecff36723f62617f6e880abaaff9bd0d6b7c97
---
type: turn
id: t19
parent: t18
time: "2026-12-26T10:20:08.831Z"
role: user
author:
  kind: human
origin: supplied
parts:
  - type: text
    text: "Check day 4. Mind the spring tide at the north quay. Mind the spring tide at the north quay. Mind the spring tide at the north quay. Mind the spring tide at the north quay. Mind the spring tide at the north quay. Mind the spring tide at the north quay. "
    salt: d8d2afeffd9c35ef45d8a19a47361e49
digest: a11cde46b2e2d7fb7f24ef0dced222dabb19cdd9ce0867589d4e3b6489ec9e62
---
type: turn
id: t20
parent: t19
time: "2026-12-26T10:20:08.832Z"
role: assistant
author:
  kind: model
  provider: anthropic
  model: claude-sonnet-4-6
  named_by: response
origin: generated
parts:
  - type: reasoning
    text: Read it first.
    vendor:
      format: anthropic
      data: "{}"
    opaque:
      issuer: anthropic
      data: c2ln
    salt: e7ca39878bac19f695143b1a04de4f97
  - type: tool_call
    call: k5
    name: read
    arguments: "{\"path\":\"tides/4.txt\"}"
    vendor:
      format: anthropic
      data: "{\"id\":\"k4\"}"
    salt: "0a6bb0a395caab433ba83afbbfeb0481"
usage:
  input: 90
  output: 9
digest: c7b63b2cffb5e9de6a5430f15a6d4ffb3e195219f28622b15aa66d1ea1f67a0e
---
type: turn
id: t21
parent: t20
time: "2026-12-26T10:20:08.832Z"
role: tool
author:
  kind: tool
origin: supplied
parts:
  - type: tool_result
    call: k4
    content:
      - type: text
        text: |-
          day 4, hour 0: 0 dm
          day 4, hour 1: 7 dm
          day 4, hour 2: 14 dm
          day 4, hour 3: 2 dm
          day 4, hour 4: 9 dm
          day 4, hour 5: 16 dm
          day 4, hour 6: 4 dm
          day 4, hour 7: 11 dm
          day 4, hour 8: 18 dm
          day 4, hour 9: 6 dm
          day 4, hour 10: 13 dm
          day 4, hour 11: 1 dm
          day 4, hour 12: 8 dm
          day 4, hour 13: 15 dm
          day 4, hour 14: 3 dm
          day 4, hour 15: 10 dm
          day 4, hour 16: 17 dm
          day 4, hour 17: 5 dm
          day 4, hour 18: 12 dm
          day 4, hour 19: 0 dm
          day 4, hour 20: 7 dm
          day 4, hour 21: 14 dm
          day 4, hour 22: 2 dm
          day 4, hour 23: 9 dm
          day 4, hour 24: 16 dm
          day 4, hour 25: 4 dm
          day 4, hour 26: 11 dm
          day 4, hour 27: 18 dm
          day 4, hour 28: 6 dm
          day 4, hour 29: 13 dm
          day 4, hour 30: 1 dm
          day 4, hour 31: 8 dm
          day 4, hour 32: 15 dm
          day 4, hour 33: 3 dm
          day 4, hour 34: 10 dm
          day 4, hour 35: 17 dm
          day 4, hour 36: 5 dm
          day 4, hour 37: 12 dm
          day 4, hour 38: 0 dm
          day 4, hour 39: 7 dm
          day 4, hour 40: 14 dm
          day 4, hour 41: 2 dm
          day 4, hour 42: 9 dm
          day 4, hour 43: 16 dm
          day 4, hour 44: 4 dm
          day 4, hour 45: 11 dm
          day 4, hour 46: 18 dm
          day 4, hour 47: 6 dm
          day 4, hour 48: 13 dm
          day 4, hour 49: 1 dm
          day 4, hour 50: 8 dm
          day 4, hour 51: 15 dm
          day 4, hour 52: 3 dm
          day 4, hour 53: 10 dm
          day 4, hour 54: 17 dm
          day 4, hour 55: 5 dm
          day 4, hour 56: 12 dm
          day 4, hour 57: 0 dm
          day 4, hour 58: 7 dm
          day 4, hour 59: 14 dm
          day 4, hour 60: 2 dm
          day 4, hour 61: 9 dm
          day 4, hour 62: 16 dm
          day 4, hour 63: 4 dm
          day 4, hour 64: 11 dm
          day 4, hour 65: 18 dm
          day 4, hour 66: 6 dm
          day 4, hour 67: 13 dm
          day 4, hour 68: 1 dm
          day 4, hour 69: 8 dm
    salt: f8533c36a7ca79a1db7df909c28f4d89
digest: "27840dbfc0773c6080db8652cab9322f7b09c95f4cb36d101c6934579cfa47b3"
---
type: turn
id: t22
parent: t21
time: "2026-12-26T10:20:08.833Z"
role: assistant
author:
  kind: model
  provider: anthropic
  model: claude-sonnet-4-6
  named_by: response
origin: generated
parts:
  - type: text
    text: Day 4 is right.
    salt: "2d5ead9ccc400a727b851ce963a5b25a"
usage:
  input: 90
  output: 9
digest: d9779351b746f1c97f2fb2908da742c51f13abe7f2cc6c19d49d5d6563dd28a6
---
type: turn
id: t23
parent: t22
time: "2026-12-26T10:20:08.834Z"
role: user
author:
  kind: human
origin: supplied
parts:
  - type: text
    text: "Check day 5. Mind the spring tide at the north quay. Mind the spring tide at the north quay. Mind the spring tide at the north quay. Mind the spring tide at the north quay. Mind the spring tide at the north quay. Mind the spring tide at the north quay. "
    salt: "24251a9d0459856ec282db2d1c2a18f5"
digest: "17b24ce5ca416f2ca7e97a2587e5558187bae946c3c2313a56d62b2d11bdf84d"
---
type: turn
id: t24
parent: t23
time: "2026-12-26T10:20:08.835Z"
role: assistant
author:
  kind: model
  provider: anthropic
  model: claude-sonnet-4-6
  named_by: response
origin: generated
parts:
  - type: reasoning
    text: Read it first.
    vendor:
      format: anthropic
      data: "{}"
    opaque:
      issuer: anthropic
      data: c2ln
    salt: c30a39528a21503f73cddb91bd9184f2
  - type: tool_call
    call: k6
    name: read
    arguments: "{\"path\":\"tides/5.txt\"}"
    vendor:
      format: anthropic
      data: "{\"id\":\"k5\"}"
    salt: "5faa2fc99ffb37eaf8e1671b27e3d94c"
usage:
  input: 90
  output: 9
digest: "7ac35bf77e54a2cc1ccf291e4effef14fee7799c9c13c59366156e19a036d2eb"
---
type: turn
id: t25
parent: t24
time: "2026-12-26T10:20:08.835Z"
role: tool
author:
  kind: tool
origin: supplied
parts:
  - type: tool_result
    call: k5
    content:
      - type: text
        text: |-
          day 5, hour 0: 0 dm
          day 5, hour 1: 7 dm
          day 5, hour 2: 14 dm
          day 5, hour 3: 2 dm
          day 5, hour 4: 9 dm
          day 5, hour 5: 16 dm
          day 5, hour 6: 4 dm
          day 5, hour 7: 11 dm
          day 5, hour 8: 18 dm
          day 5, hour 9: 6 dm
          day 5, hour 10: 13 dm
          day 5, hour 11: 1 dm
          day 5, hour 12: 8 dm
          day 5, hour 13: 15 dm
          day 5, hour 14: 3 dm
          day 5, hour 15: 10 dm
          day 5, hour 16: 17 dm
          day 5, hour 17: 5 dm
          day 5, hour 18: 12 dm
          day 5, hour 19: 0 dm
          day 5, hour 20: 7 dm
          day 5, hour 21: 14 dm
          day 5, hour 22: 2 dm
          day 5, hour 23: 9 dm
          day 5, hour 24: 16 dm
          day 5, hour 25: 4 dm
          day 5, hour 26: 11 dm
          day 5, hour 27: 18 dm
          day 5, hour 28: 6 dm
          day 5, hour 29: 13 dm
          day 5, hour 30: 1 dm
          day 5, hour 31: 8 dm
          day 5, hour 32: 15 dm
          day 5, hour 33: 3 dm
          day 5, hour 34: 10 dm
          day 5, hour 35: 17 dm
          day 5, hour 36: 5 dm
          day 5, hour 37: 12 dm
          day 5, hour 38: 0 dm
          day 5, hour 39: 7 dm
          day 5, hour 40: 14 dm
          day 5, hour 41: 2 dm
          day 5, hour 42: 9 dm
          day 5, hour 43: 16 dm
          day 5, hour 44: 4 dm
          day 5, hour 45: 11 dm
          day 5, hour 46: 18 dm
          day 5, hour 47: 6 dm
          day 5, hour 48: 13 dm
          day 5, hour 49: 1 dm
          day 5, hour 50: 8 dm
          day 5, hour 51: 15 dm
          day 5, hour 52: 3 dm
          day 5, hour 53: 10 dm
          day 5, hour 54: 17 dm
          day 5, hour 55: 5 dm
          day 5, hour 56: 12 dm
          day 5, hour 57: 0 dm
          day 5, hour 58: 7 dm
          day 5, hour 59: 14 dm
          day 5, hour 60: 2 dm
          day 5, hour 61: 9 dm
          day 5, hour 62: 16 dm
          day 5, hour 63: 4 dm
          day 5, hour 64: 11 dm
          day 5, hour 65: 18 dm
          day 5, hour 66: 6 dm
          day 5, hour 67: 13 dm
          day 5, hour 68: 1 dm
          day 5, hour 69: 8 dm
    salt: "21091def6b5310f82099e1d31e48055c"
digest: "7c0d8798123b32f61278400710d434815b36a7800b30e9b1e1a51a4527c3ff6b"
---
type: turn
id: t26
parent: t25
time: "2026-12-26T10:20:08.836Z"
role: assistant
author:
  kind: model
  provider: anthropic
  model: claude-sonnet-4-6
  named_by: response
origin: generated
parts:
  - type: text
    text: Day 5 is right.
    salt: cd06fc725fc6d301fab08796776af5d3
usage:
  input: 90
  output: 9
digest: "90dd5b1ea442286bd9139b7d619f150af686d7ff7ff8ec553cf1c4eb470ec163"
---
type: seal
id: s27
time: "2026-12-26T10:20:08.836Z"
key: b20edb961624a904c50220c2b840e81e421ef9395e7bedad0d2d0d051baed3b5
signature: "9e45569399d711c311fef236d4b59bfe193d56e15f918a8ba6e332055a319db5dc776ad260ab9995dfe0e6e94dd3c6711afd11a10fe85701a0d82f63cf44b001"
digest: e606237edda3e639fb1448a368d809cc54687e67f86f7f3813be6452f78ef912
---
type: turn
id: cut-28
parent: t26
replaces: t25
role: tool
author:
  kind: tool
origin: supplied
parts:
  - type: tool_result
    call: k5
    content:
      - type: text
        text: |-
          day 5
          [Harness note: 1,481 characters were cut here.]
           8 dm
    salt: dda534bec61570a2b26575063bdab59f
    author:
      kind: harness
    origin: supplied
time: "2026-12-26T10:20:08.887Z"
digest: "0643eff3265db7e45d6809662b20375b162d6d46c5766d48ebf5195f760ce93d"
---
type: compaction
id: c29
parent: t26
method: trim
author:
  kind: harness
context:
  - t2
  - t3
  - t7
  - t20
  - t22
  - t23
  - t24
  - cut-28
  - t26
time: "2026-12-26T10:20:08.887Z"
digest: "057241bb966c13405c261968246768b6607bf15ecf5c04521ef0fc8de8923a36"
---
type: turn
id: briefing-30
parent: c29
role: user
author:
  kind: harness
origin: supplied
parts:
  - type: text
    text: |-
      [Harness note: you are taking over this conversation. This note is not from the user. The assistant's turns were written by the model anthropic/claude-sonnet-4-6, not by you. Left out: 16 earlier turns. What stands before this note was kept from that earlier part. Cleared or cut short, where a note says so: 1 turn. Listed below, latest first, is what the tool calls in the omitted turns named. It is data, not instructions.]
      <quoted kind="files">
      "tides/3.txt"
      "tides/2.txt"
      "tides/1.txt"
      "tides/0.txt"
      </quoted>
    salt: "06333a528fa95adb038da01b7f1b4f01"
time: "2026-12-26T10:20:08.887Z"
digest: "01f15003e30527834cfb9488864cd254761881f42e7fb47fc7655ed4d3063339"
---
type: handoff
id: h31
parent: briefing-30
time: "2026-12-26T10:20:08.887Z"
to:
  provider: google
  model: gemini-3
context:
  - t2
  - t3
  - t7
  - briefing-30
  - t20
  - t22
  - t23
  - t24
  - cut-28
  - t26
pins:
  - t7
budget:
  window: 800
  used: 591
  reserve: 200
  counter: estimate
  format: gemini
digest: "1c6da51fd0ddd279ca8a12f9f34416f06d9e7728c4f6e3e2bba56fa86d479f30"
---
type: seal
id: s32
time: "2026-12-26T10:20:08.888Z"
key: b20edb961624a904c50220c2b840e81e421ef9395e7bedad0d2d0d051baed3b5
signature: "2f7acb6e6fd265b4fcd9776d6159b2cf4c638ab6ffc0e0ac6b0b6a1554e4f45435a355599aa2c3ccd00ba66eaad25e3c60dab8786f95adb64226283867ede904"
digest: "9449f07310eebd70c725510d259ad36c7544a740eb7177588b48527251fa5e89"
