//! Reads entries into the generated types, and writes them again.
mod entries;

use entries::*;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Entry {
    Header(Header),
    Turn(Turn),
    Summary(Summary),
    Cut(Cut),
    Handoff(Handoff),
    Rewind(Rewind),
    Note(Note),
    Seal(Seal),
}

fn main() {
    for line in std::io::stdin().lines().map(Result::unwrap) {
        let entry: Entry = serde_json::from_str(&line).expect(&line);
        println!("{}", serde_json::to_string(&entry).unwrap());
    }
}
