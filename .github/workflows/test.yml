name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
          fetch-depth: 0 # tests/releases runs the code of earlier releases.
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v4
        with:
          node-version: "20"
      - run: .ci/run

  windows-and-macos:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: python -m pip install -e ".[test-quick,parquet,secrets]"
      - name: The core, the files, the command line, the store and the recorder
        run: >-
          python -m pytest -q -n auto --dist worksteal
          tests/core tests/files tests/edit tests/cli tests/sessions tests/recording tests/shell
      - if: runner.os == 'Windows'
        run: python -m pytest -q tests/external/windows/check_programs.py
