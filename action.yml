name: tallygate
description: Audits a change for undone security fixes, weakened tests and unsupported claims.
branding:
  icon: check-square
  color: gray-dark

inputs:
  base:
    description: Where the change starts. By default the pull request's base, or the last push.
    default: ""
  head:
    description: Where the change ends. By default the pull request's head, or the pushed commit.
    default: ""
  path:
    description: The checked-out repository.
    default: .
  run-tests:
    description: Whether to run the project's tests in the sandbox. By default as the policy says.
    default: ""
  test:
    description: The command that runs them. By default the policy's, or else a detected one.
    default: ""
  coverage:
    description: A coverage report of the checked-out commit.
    default: ""
  advisories:
    description: OSV records, as a folder, a file or a zip export.
    default: ""
  claims:
    description: A report whose security claims are to be checked.
    default: ""
  signing-key:
    description: An ed25519 private key in PEM, from a secret. Without one the evidence is unsigned.
    default: ""
  comment:
    description: true, always or false. Keeping one comment up to date needs `pull-requests write`.
    default: "true"
  upload-sarif:
    description: Whether to send findings to code scanning. It needs `security-events write`.
    default: "true"
  upload-bundle:
    description: Whether to keep the reports and the evidence as an artifact of the run.
    default: "true"
  follow-up:
    description: On workflow_run, audit nothing, but comment for a fork and repeat outdated audits.
    default: "false"
  token:
    description: The token for GitHub's API. The project's tests never get it.
    default: ${{ github.token }}

outputs:
  verdict:
    description: pass, block or incomplete.
    value: ${{ steps.audit.outputs.verdict }}
  bundle:
    description: The folder with the reports and the evidence.
    value: ${{ steps.audit.outputs.bundle }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        update-environment: false

    # Nothing comes from a cache, since a pull request can write to the one that its audit would read.
    - name: Install tallygate
      id: install
      shell: bash
      # Here, and with -I, no module or setting of the audited repository takes part.
      working-directory: ${{ github.action_path }}
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        UV_NO_CACHE: "1"
      run: |
        venv="$RUNNER_TEMP/tallygate-venv"
        "$PYTHON" -I -m venv --clear --without-pip "$venv"
        "$PYTHON" -I -m pip --python "$venv/bin/python" install --quiet --require-hashes -r ci/uv.txt
        install=("$venv/bin/uv" pip install --quiet --no-config --python "$venv/bin/python" --no-deps)
        "${install[@]}" --require-hashes -r requirements.txt
        "${install[@]}" --no-build-isolation --editable .

    - name: Audit
      id: audit
      shell: bash
      env:
        BASE: ${{ inputs.base }}
        HEAD: ${{ inputs.head }}
        REPOSITORY: ${{ inputs.path }}
        RUN_TESTS: ${{ inputs.run-tests }}
        TEST: ${{ inputs.test }}
        COVERAGE: ${{ inputs.coverage }}
        ADVISORIES: ${{ inputs.advisories }}
        CLAIMS: ${{ inputs.claims }}
        COMMENT: ${{ inputs.comment }}
        UPLOAD_SARIF: ${{ inputs.upload-sarif }}
        FOLLOW_UP: ${{ inputs.follow-up }}
        TALLYGATE_SIGNING_KEY: ${{ inputs.signing-key }}
        GITHUB_TOKEN: ${{ inputs.token }}
      run: |
        code=0
        "$RUNNER_TEMP/tallygate-venv/bin/tallygate" ci github \
          "--repo=$REPOSITORY" "--base=$BASE" "--head=$HEAD" \
          "--run-tests=$RUN_TESTS" "--test=$TEST" "--coverage=$COVERAGE" \
          "--advisories=$ADVISORIES" "--claims=$CLAIMS" "--comment=$COMMENT" \
          "--upload-sarif=$UPLOAD_SARIF" "--follow-up=$FOLLOW_UP" || code=$?
        echo "code=$code" >> "$GITHUB_OUTPUT"

    - name: Keep the bundle
      if: inputs.upload-bundle == 'true' && steps.audit.outputs.folder != ''
      # Storage may be full or unavailable, and the verdict does not depend on it.
      continue-on-error: true
      uses: actions/upload-artifact@v4
      with:
        name: ${{ steps.audit.outputs.artifact }}
        path: ${{ steps.audit.outputs.folder }}
        if-no-files-found: ignore

    - name: Enforce the verdict
      shell: bash
      env:
        CODE: ${{ steps.audit.outputs.code }}
      run: exit "${CODE:-2}"
