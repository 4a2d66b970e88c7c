// Reads entries into the generated types, and writes them again.
package main

import (
	"encoding/json"
	"os"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func main() {
	in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for in.More() {
		var line json.RawMessage
		var tags struct{ Type, Method string }
		check(in.Decode(&line))
		check(json.Unmarshal(line, &tags))
		entry := map[string]any{
			"header": &Header{}, "turn": &Turn{}, "handoff": &Handoff{},
			"rewind": &Rewind{}, "note": &Note{}, "seal": &Seal{},
			"compactionsummary": &Summary{}, "compactiontrim": &Cut{}, "compactiongap": &Cut{},
		}[tags.Type+tags.Method]
		check(json.Unmarshal(line, entry))
		check(out.Encode(entry))
	}
}
