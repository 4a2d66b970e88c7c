- id: turnrec-validate
  name: turnrec validate
  description: Checks that records obey the turnrec specification.
  entry: turnrec validate --quiet
  language: python
  files: (?i)\.turnrec\.(jsonl|ya?ml)(\.gz)?$
