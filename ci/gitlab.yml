# The job `tallygate` for GitLab CI. docs/ci.md says how to include it.
#
# TALLYGATE_SOURCE   Where to install from, such as git+https://HOST/OWNER/tallygate@COMMIT.
# TALLYGATE_OPTIONS  More flags for `tallygate ci`, such as --run-tests.
tallygate:
  stage: test
  image: python:3.12
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
  script:
    # Outside the project, and with -I, no module or setting of the change takes part.
    - tool=$(mktemp -d)
    - python3 -I -m venv "$tool"
    - (cd "$tool" && bin/python -I -m pip install --quiet uv)
    - (cd "$tool" && bin/uv pip install --quiet --no-config --python bin/python "${TALLYGATE_SOURCE:?}")
    - rm -rf tallygate-audit
    - '"$tool/bin/tallygate" ci gitlab --out tallygate-audit $TALLYGATE_OPTIONS'
  artifacts:
    when: always
    expose_as: tallygate
    paths:
      - tallygate-audit/
    reports:
      codequality: tallygate-audit/gl-code-quality-report.json
