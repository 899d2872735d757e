- id: tallygate
  name: tallygate
  description: Blocks a commit that undoes a security fix, weakens the tests or changes a pin.
  entry: tallygate hook pre-commit
  language: python
  pass_filenames: false
  always_run: true
  # Otherwise pre-commit hides the advice of a hook that passes.
  verbose: true
  stages: [pre-commit, manual]
  minimum_pre_commit_version: "3.2.0"
- id: tallygate-push
  name: tallygate (push)
  description: Checks the commits that are pushed.
  entry: tallygate hook pre-push
  language: python
  pass_filenames: false
  always_run: true
  verbose: true
  stages: [pre-push]
  minimum_pre_commit_version: "3.2.0"
