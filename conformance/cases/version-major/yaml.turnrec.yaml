type: header
turnrec: "2.0"
id: r
