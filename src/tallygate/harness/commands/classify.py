"""Say what kind of project this is, and which gates apply to it.

usage: tallygate harness classify [REPO] [--registry FILE] [--json]

Prints audit-profile/v1. .audit-harness.yml can pin kinds and lower or disable gates, and
tallygate.toml can make them block.
Exit 0, 2 unreadable registry or settings.

example:
  tallygate harness classify . | jq '.gates[].gate_id'
"""

import json
from pathlib import Path

from tallygate.core.output import print_text
from tallygate.harness.arguments import Parser
from tallygate.harness.profiles import classify
from tallygate.harness.project import Project


def main(argv: list[str]) -> int:
    parser = Parser("classify")
    parser.add_argument("repo", nargs="?", type=Path, default=Path())
    parser.add_argument("--registry", type=Path)
    arguments = parser.parse_args(argv)
    profile = classify(Project(arguments.repo), arguments.registry)
    print_text(json.dumps(profile, indent=2) + "\n")
    return 0
