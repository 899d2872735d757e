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
    description: The checked-out repository. It needs `fetch-depth 0`.
    default: .
  coverage:
    description: A coverage report of the head.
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
  upload-sarif:
    description: Whether to send findings to code scanning. It needs `security-events write`.
    default: "true"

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

    - name: Install tallygate
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      # -I keeps the audited repository's modules from standing in for venv or pip.
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/tallygate-venv"
        "$RUNNER_TEMP/tallygate-venv/bin/python" -I -m pip install --quiet "$GITHUB_ACTION_PATH"

    - name: Audit
      id: audit
      shell: bash
      env:
        BASE: ${{ inputs.base || github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
        HEAD: ${{ inputs.head || github.event.pull_request.head.sha || github.sha }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        BASE_GIVEN: ${{ inputs.base }}
        REPOSITORY: ${{ inputs.path }}
        COVERAGE: ${{ inputs.coverage }}
        ADVISORIES: ${{ inputs.advisories }}
        CLAIMS: ${{ inputs.claims }}
        SIGNING_KEY: ${{ inputs.signing-key }}
      run: |
        has_base() { git -C "$REPOSITORY" cat-file -e "$BASE^{commit}" 2>/dev/null; }
        if [ -z "$BASE_GIVEN" ] && ! has_base; then
          # No branch reaches the commit that a forced push replaced, but the server still has it.
          [ -z "${BASE//0/}" ] || git -C "$REPOSITORY" fetch --quiet --no-tags origin "$BASE" || true
          # A new branch starts from the default one. On that branch itself the range is then
          # empty, which the audit refuses.
          if ! has_base; then
            lacking="The event names no earlier commit that this clone has, so the base was the default branch. Set the input base, and check out with fetch-depth: 0."
            BASE="origin/$DEFAULT_BRANCH"
          fi
        fi
        work=$(mktemp -d "$RUNNER_TEMP/tallygate.XXXXXX")
        bundle="$work/bundle"
        trap 'rm -f "$work/key.pem"' EXIT
        arguments=("--repo=$REPOSITORY" "--base=$BASE" "--head=$HEAD" "--out=$bundle")
        [ -z "$COVERAGE" ] || arguments+=("--coverage=$COVERAGE")
        [ -z "${ADVISORIES:-}" ] || arguments+=("--advisories=$ADVISORIES")
        [ -z "$CLAIMS" ] || arguments+=("--claims=$CLAIMS")
        if [ -n "$SIGNING_KEY" ]; then
          printf '%s\n' "$SIGNING_KEY" > "$work/key.pem"
          arguments+=("--key=$work/key.pem")
        fi

        # Findings quote the change, which must not be read as commands to the runner.
        token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
        echo "::stop-commands::$token"
        code=0
        "$RUNNER_TEMP/tallygate-venv/bin/tallygate" audit "${arguments[@]}" 2> "$work/log" || code=$?
        cat "$work/log" >&2
        echo "::$token::"

        case "$code" in
          0) verdict=pass ;;
          10) verdict=block ;;
          *) verdict=incomplete ;;
        esac
        printf 'code=%s\nverdict=%s\n' "$code" "$verdict" >> "$GITHUB_OUTPUT"
        if [ -f "$bundle/report.md" ]; then
          echo "bundle=$bundle" >> "$GITHUB_OUTPUT"
          cat "$bundle/report.md" >> "$GITHUB_STEP_SUMMARY"
        else
          {
            printf '## tallygate: Could not measure\n\n'
            # Indented, so that Markdown shows it as it is.
            sed -n 's/^tallygate: error: /    /p' "$work/log"
            printf '\n%s\n' "${lacking:-}"
          } >> "$GITHUB_STEP_SUMMARY"
        fi

    - name: Upload SARIF
      if: inputs.upload-sarif == 'true' && steps.audit.outputs.bundle != ''
      # Code scanning may be unavailable, and the verdict does not depend on it.
      continue-on-error: true
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ steps.audit.outputs.bundle }}/audit.sarif
        checkout_path: ${{ inputs.path }}
        category: tallygate

    - name: Enforce the verdict
      shell: bash
      env:
        CODE: ${{ steps.audit.outputs.code }}
      run: exit "${CODE:-2}"
