type: header
turnrec: 1.0
id: r
