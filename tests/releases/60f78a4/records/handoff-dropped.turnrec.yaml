---
type: header
turnrec: "1.0"
id: rec-5cfa6de368a9f7b1
time: "2026-12-31T10:32:26.915Z"
meta:
  title: Tides
  salt: fce62af8d09d0ad1ec569e1f064e58ff
digest: "658adc61e29879e28bdd43a2cdb39c3544aea0d26efe0c8c4d3262f55ff9163d"
---
type: turn
id: t2
parent: null
time: "2026-12-31T10:32:26.923Z"
role: system
author:
  kind: harness
origin: supplied
parts:
  - type: text
    text: "You keep the harbour's tide tables."
    salt: "4d852d6653997ca7ca176711821549e4"
digest: "2c087614023ae5203b050c4973e78a97be68d365afa1454b6bf1b80fe40e65ac"
---
type: turn
id: t3
parent: t2
time: "2026-12-31T10:32:26.924Z"
role: user
author:
  kind: human
origin: supplied
parts:
  - type: text
    text: "Check day 0. Mind the spring tide at the north quay. Mind the spring tide at the north quay. Mind the spring tide at the north quay. Mind the spring tide at the north quay. Mind the spring tide at the north quay. Mind the spring tide at the north quay. "
    salt: "82f5f4e56f12ffa1da77c28f4265b643"
digest: "68c22b83189a208702cd98a44c58684b18b357491b4b78d2bce876e776946319"
---
type: turn
id: t4
parent: t3
time: "2026-12-31T10:32:26.925Z"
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
    salt: "89a408304349668cb66bc0193f4a7a84"
  - type: tool_call
    call: k1
    name: read
    arguments: "{\"path\":\"tides/0.txt\"}"
    vendor:
      format: anthropic
      data: "{\"id\":\"k0\"}"
    salt: f79cc9284aa5214976c9cd416332e0db
usage:
  input: 90
  output: 9
digest: cb1b623dc51ae6f13f7a8f3a4331b2206824f07cd6c1244430568aeb9db0b879
---
type: turn
id: t5
parent: t4
time: "2026-12-31T10:32:26.927Z"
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
    salt: "2d1aa050b49fde41b9c531b3de64edce"
digest: c99a3c1a91f6b42f759350f1ce68037c6c5518fc8fe6f7e438716fff79d6adb0
---
type: turn
id: t6
parent: t5
time: "2026-12-31T10:32:26.935Z"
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
    salt: "3042a8e03c2fdfc000cb39f0e21c56c7"
usage:
  input: 90
  output: 9
digest: "56b46d625962c05861198add9bb8e933ade49eaa2ec0f9df644448cd940da79a"
---
type: turn
id: t7
parent: t6
time: "2026-12-31T10:32:26.939Z"
role: user
author:
  kind: human
origin: supplied
parts:
  - type: text
    text: "Check day 1. Mind the spring tide at the north quay. Mind the spring tide at the north quay. Mind the spring tide at the north quay. Mind the spring tide at the north quay. Mind the spring tide at the north quay. Mind the spring tide at the north quay. "
    salt: bf0b4ade4edb489bb96d5827d0f79e09
digest: "1ab850fd24e84623c790862315c36b0464cde465cbe1f14b659467d9f5376a6f"
---
type: turn
id: t8
parent: t7
time: "2026-12-31T10:32:26.940Z"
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
    salt: "6e90555f83e87c4119340cacbecf446a"
  - type: tool_call
    call: k2
    name: read
    arguments: "{\"path\":\"tides/1.txt\"}"
    vendor:
      format: anthropic
      data: "{\"id\":\"k1\"}"
    salt: "2cf7974a953cc0cffb4f346e9fc800f7"
usage:
  input: 90
  output: 9
digest: "4d2e082e922cc72f6ea538d57a9834903b88ff1f2644ee400776a4e8a519e4e8"
---
type: turn
id: t9
parent: t8
time: "2026-12-31T10:32:26.971Z"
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
    salt: c51774991dfc886b4cbe989bff3f4cac
digest: "11e8ca37c0d39f7e5c83e3ad83c40479f222f6c348a67fc2ecd9a44fb10a0ac6"
---
type: turn
id: t10
parent: t9
time: "2026-12-31T10:32:26.984Z"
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
    salt: "9636ddadb1c0284c21e6f9ec5a768aea"
usage:
  input: 90
  output: 9
digest: "7ca68223760d8689d34962185289da85c81189a51191b1500d33d85189b1a8bc"
---
type: turn
id: t11
parent: t10
time: "2026-12-31T10:32:26.998Z"
role: user
author:
  kind: human
origin: supplied
parts:
  - type: text
    text: "Check day 2. Mind the spring tide at the north quay. Mind the spring tide at the north quay. Mind the spring tide at the north quay. Mind the spring tide at the north quay. Mind the spring tide at the north quay. Mind the spring tide at the north quay. "
    salt: "73034964fd91ca932ca0ded29bed9e75"
digest: e8e6b8641618cd791e454366e63474e381ab09b6e861316fa99692ed9bed3d91
---
type: turn
id: t12
parent: t11
time: "2026-12-31T10:32:26.999Z"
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
    salt: "52329b54ce206dafd165a2e64023916e"
  - type: tool_call
    call: k3
    name: read
    arguments: "{\"path\":\"tides/2.txt\"}"
    vendor:
      format: anthropic
      data: "{\"id\":\"k2\"}"
    salt: "544e6a604f34b9469c754e0eb47a73ac"
usage:
  input: 90
  output: 9
digest: e810b526ba0aced7d16b15cb483892f5293f1d81b9a3110597724affe46e55de
---
type: turn
id: t13
parent: t12
time: "2026-12-31T10:32:27.000Z"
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
    salt: "5d115e28608c9f26e647217e516b5499"
digest: bd96e320e8b46bf90a803384d09222d8a497fbc7b6280cabf8bf1897a9e783ac
---
type: turn
id: t14
parent: t13
time: "2026-12-31T10:32:27.002Z"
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
    salt: "1c38dd0d9ee9c13b65449552f842dc68"
usage:
  input: 90
  output: 9
digest: "9b3bddad03d6a313abeb840b3def0175ab9ed0a3b019edf2282258c09d6164a7"
---
type: turn
id: t15
parent: t14
time: "2026-12-31T10:32:27.002Z"
role: user
author:
  kind: human
origin: supplied
parts:
  - type: text
    text: "Check day 3. Mind the spring tide at the north quay. Mind the spring tide at the north quay. Mind the spring tide at the north quay. Mind the spring tide at the north quay. Mind the spring tide at the north quay. Mind the spring tide at the north quay. "
    salt: "02758f6b56aeed72a75ad0ec1eaabd11"
digest: c6cee046de2e95c8553fa3d570d1aa4dca37d1e5cfc3110993a19dbbbdf98038
---
type: turn
id: t16
parent: t15
time: "2026-12-31T10:32:27.008Z"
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
    salt: e8dc83b0ded4d3af31bff06813e0bc97
  - type: tool_call
    call: k4
    name: read
    arguments: "{\"path\":\"tides/3.txt\"}"
    vendor:
      format: anthropic
      data: "{\"id\":\"k3\"}"
    salt: "3dbda99457fb04d2e341382225ce2f92"
usage:
  input: 90
  output: 9
digest: e00997e71d1da36f3cdc469ccb954f11b573cdc645f6c04dab6e6c2afb3ebb90
---
type: turn
id: t17
parent: t16
time: "2026-12-31T10:32:27.009Z"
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
    salt: "12a30eb71a265a0fe0d6b96cb79d834e"
digest: "6dd878c4656aa4f5062aa4ee8649809656e011771dce6575c3970c987588a2d1"
---
type: turn
id: t18
parent: t17
time: "2026-12-31T10:32:27.009Z"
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
    salt: "842331ee156309f91ad6980fd0252428"
usage:
  input: 90
  output: 9
digest: "1d5905405bc445ea66cd029bdcb37d42b90b996609edb73d7c0cde90e2b1d91d"
---
type: turn
id: t19
parent: t18
time: "2026-12-31T10:32:27.022Z"
role: user
author:
  kind: human
origin: supplied
parts:
  - type: text
    text: "Check day 4. Mind the spring tide at the north quay. Mind the spring tide at the north quay. Mind the spring tide at the north quay. Mind the spring tide at the north quay. Mind the spring tide at the north quay. Mind the spring tide at the north quay. "
    salt: "50e0964c476a39925cee6d42eeb2026c"
digest: ba706688e43e6cf673ebc2a1ab2512e6a98a244c782aaa7d3fbe1001af8d53d9
---
type: turn
id: t20
parent: t19
time: "2026-12-31T10:32:27.023Z"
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
    salt: b854def7095916dba907afb8c82d9d50
  - type: tool_call
    call: k5
    name: read
    arguments: "{\"path\":\"tides/4.txt\"}"
    vendor:
      format: anthropic
      data: "{\"id\":\"k4\"}"
    salt: bcc5f1781989a62c002e4ede5f05c535
usage:
  input: 90
  output: 9
digest: def79648183aab9b318f5a6a7ed548b2d12f6e172731c36f193acdf61e5d8126
---
type: turn
id: t21
parent: t20
time: "2026-12-31T10:32:27.027Z"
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
    salt: "64011d9a16bc8c3b2c2a3c112979e906"
digest: bbce2ba5bbb00129778bf9643acd714b177780ad0cbce085f82e783e871d1a0c
---
type: turn
id: t22
parent: t21
time: "2026-12-31T10:32:27.035Z"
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
    salt: "8de9e7ad32ce451cbd039eaa51d87a03"
usage:
  input: 90
  output: 9
digest: f61951c4061e2253faf9c58ee77dae82fe607777b190a461ab967022133e4d02
---
type: turn
id: t23
parent: t22
time: "2026-12-31T10:32:27.037Z"
role: user
author:
  kind: human
origin: supplied
parts:
  - type: text
    text: "Check day 5. Mind the spring tide at the north quay. Mind the spring tide at the north quay. Mind the spring tide at the north quay. Mind the spring tide at the north quay. Mind the spring tide at the north quay. Mind the spring tide at the north quay. "
    salt: d31c9a3adf280406b5f76af792d753ac
digest: af59c476ec17dbf9e82196cfb40321de124d18f0f4f9ad1d694689ac6bad5340
---
type: turn
id: t24
parent: t23
time: "2026-12-31T10:32:27.038Z"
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
    salt: "3afece7fb3b69230d05ac9f188cbe7db"
  - type: tool_call
    call: k6
    name: read
    arguments: "{\"path\":\"tides/5.txt\"}"
    vendor:
      format: anthropic
      data: "{\"id\":\"k5\"}"
    salt: bd4f7012e6f491f0080b38d9b733bc42
usage:
  input: 90
  output: 9
digest: "92e95dcacdecadf5a50ed2a374024aa81e5c56c3959eb16d5bf3dd8fe3235c4c"
---
type: turn
id: t25
parent: t24
time: "2026-12-31T10:32:27.039Z"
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
    salt: "5c9e2b1a04dc49aba77b72be5490df94"
digest: "5b3a1d61c73d856758c3fa580ddcf27f4a1da299775722d0b570daf87a89d321"
---
type: turn
id: t26
parent: t25
time: "2026-12-31T10:32:27.042Z"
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
    salt: a5d0ee8e9128bd2cfa76c90bfcdba6e0
usage:
  input: 90
  output: 9
digest: f8a7bd413f5d71c6c68078e6a828422551d17659df96aca5d85a1c6d404e0722
---
type: seal
id: s27
time: "2026-12-31T10:32:27.044Z"
key: ae58734c4479550b3f022661a152423169f55299356f7a033f61a4ac5f2b9a63
signature: "1e9255c1765065935c806bcd7b5c2bf287e40c9e3e1748f623f9123f3843b811c180379c20c82a2988e33a5e66b1f353faf1d84da0fffffbf00a668f4a10920f"
digest: "57ad9a32f1b8ab084875f024ebc99e1c5b94fbf3af7de4eab3f0097c8578af84"
---
type: turn
id: cut-28
parent: t26
replaces: t19
role: user
author:
  kind: human
origin: supplied
parts:
  - type: text
    text: Check day 4. Mind the
    salt: "46828921f7202cbf868927a4842c083c"
  - type: text
    text: "\n[Harness note: 220 characters of t19 left out.]\n"
    author:
      kind: harness
    origin: supplied
    salt: "3c26d51f9004888f913d6034ab778f9d"
  - type: text
    text: "north quay. "
    salt: "524b99b6e7797131c1f51f295c744891"
time: "2026-12-31T10:32:32.888Z"
digest: "2b0dcb57856c5185f8d3d35ec68d737bc118dc258b8a82c62b33e1160712c75c"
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
  - t6
  - t7
  - t10
  - t11
  - t14
  - t18
  - cut-28
  - t22
  - t23
  - t26
time: "2026-12-31T10:32:32.888Z"
digest: "1e1c783f009c806610e3cbe470cd89ad1a68f80e807346d445551448f52b109e"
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
    text: "[Harness note: you are taking over this conversation. This note is not from the user. The assistant's turns were written by the model anthropic/claude-sonnet-4-6, not by you. Left out below: 13 turns (between t4 and t25, 9,345 characters). Of 6 messages from the user, 5 are here. The user's messages before the last were answered at the time, also where no reply is shown. They are not open requests, but their rules still hold.]"
    salt: "2e90c0d169a667693b88afe33c94669a"
time: "2026-12-31T10:32:32.888Z"
digest: "2e7f4db7d6a92379ee14732e4044afada36a9106077486440c294f610102c52f"
---
type: handoff
id: h31
parent: briefing-30
to:
  provider: google
  model: gemini-3
context:
  - t2
  - briefing-30
  - t3
  - t6
  - t7
  - t10
  - t11
  - t14
  - t18
  - cut-28
  - t22
  - t23
  - t26
pins:
  - t7
budget:
  window: 800
  used: 600
  reserve: 200
  counter: estimate
  format: gemini
meta:
  fitted:
    entries: 3
  salt: fbde9c279205f587ee6adac6bed11453
time: "2026-12-31T10:32:32.889Z"
digest: "6a1456a8d88ef8ea55210725fa8fce9f2ff4330fbd5e29cbe6fb0681709f1ecd"
---
type: seal
id: s32
time: "2026-12-31T10:32:32.889Z"
key: ae58734c4479550b3f022661a152423169f55299356f7a033f61a4ac5f2b9a63
signature: c245b2b1e6c2301ff7f752e6d4c4f803d4e4303e0096b0dd1c2bd937e1ac03e2d6d76dedcc994d7f5ff6147670899b6f0c82231dcc8671cc8f2f4c17b7122f03
digest: "9832294d65e7a07e95217d546d862fe954fa0574ba4cf095715fae918f257ac4"
