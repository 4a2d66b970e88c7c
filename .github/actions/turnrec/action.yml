name: turnrec
description: Validates turnrec records, or runs the conformance suite against an implementation

inputs:
  paths:
    description: The records to validate, or folders of them, one on each line
    required: false
  sealed:
    description: With "true", each record must also end on a seal
    required: false
    default: "false"
  adapter:
    description: The shell command of a conformance adapter, to run the suite against
    required: false
  expect-failures:
    description: A file that lists the cases which the adapter is known to fail
    required: false

# Inputs reach the scripts as variables, so that none is pasted into a script's text.
runs:
  using: composite
  steps:
    - name: Check the inputs
      shell: bash
      env:
        PATHS: ${{ inputs.paths }}
        SEALED: ${{ inputs.sealed }}
        ADAPTER: ${{ inputs.adapter }}
      run: |
        if [[ $PATHS$ADAPTER != *[![:space:]]* ]]; then
          echo "::error::Give the turnrec action paths to validate, or an adapter to test."
          exit 2
        elif [[ $SEALED != true && $SEALED != false ]]; then
          echo "::error::The input sealed must be true or false."
          exit 2
        fi

    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.11"
        update-environment: false # The job keeps its own Python.

    - name: Install turnrec, from the commit that this action is of
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv --without-pip "$RUNNER_TEMP/turnrec"
        "$PYTHON" -m pip --python "$RUNNER_TEMP/turnrec/bin/python" install --quiet --no-compile \
          "$GITHUB_ACTION_PATH/../../.."

    - name: Validate
      if: inputs.paths != ''
      shell: bash
      env:
        PATHS: ${{ inputs.paths }}
        SEALED: ${{ inputs.sealed }}
      run: |
        arguments=(validate)
        if [ "$SEALED" = true ]; then arguments+=(--sealed); fi
        arguments+=(--)
        while read -r path; do
          if [ -n "$path" ]; then arguments+=("$path"); fi
        done <<<"$PATHS"
        # A problem quotes its record, which must not command the runner (text-is-text).
        token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
        echo "::stop-commands::$token"
        trap 'echo "::$token::"' EXIT
        "$RUNNER_TEMP/turnrec/bin/turnrec" "${arguments[@]}" 2>&1

    - name: Run the conformance suite
      if: inputs.adapter != ''
      shell: bash
      env:
        ADAPTER: ${{ inputs.adapter }}
        EXPECTED: ${{ inputs.expect-failures }}
      run: |
        arguments=(conformance)
        if [ -n "$EXPECTED" ]; then arguments+=(--expect-failures "$EXPECTED"); fi
        "$RUNNER_TEMP/turnrec/bin/turnrec" "${arguments[@]}" -- bash -c "${ADAPTER%$'\n'} \"\$@\"" adapter
