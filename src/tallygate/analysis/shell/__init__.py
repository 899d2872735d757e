"""Shell scripts as syntax trees. Nothing is run or expanded.

>>> script = read_script("cd app && pytest -q | tee log")
>>> [command.argv for command in commands_in(script)]
[['cd', 'app'], ['pytest', '-q'], ['tee', 'log']]
"""

from tallygate.analysis.shell.conditions import constant_match, constant_status
from tallygate.analysis.shell.model import Command, Statement, Word, commands_in
from tallygate.analysis.shell.reader import read_script, shell_syntax_in

__all__ = [
    "Command",
    "Statement",
    "Word",
    "commands_in",
    "constant_match",
    "constant_status",
    "read_script",
    "shell_syntax_in",
]
