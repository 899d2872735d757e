"""What the write gate costs: `python -m tallygate.bench.write_speed [--files N]`.

An MCP client edits a generated repository whose test command does nothing. Beside it, in the same
run, `cp -a` copies the working tree without .git, which is what a shadow by copying would cost.
"""

import asyncio
import json
import os
import shutil
import subprocess
import tempfile
import time
from argparse import Namespace
from pathlib import Path
from statistics import median

from tallygate.bench.script import plain_parser, run
from tallygate.bench.timing import TALLYGATE, timed
from tallygate.core.documents import Json
from tallygate.workflow.fabricate import build_repository

_FUNCTIONS = 12


def module_path(number: int) -> str:
    return f"src/package{number // 500}/part{number // 20}/module{number}.py"


def generate(root: Path, files: int) -> None:
    """About 1 kB to a file, and 20 files to a folder."""

    def module(number: int) -> str:
        return "\n\n".join(
            f"def step{n}(value):\n    total = value * {number} + {n}\n    return total - {n}\n"
            for n in range(_FUNCTIONS)
        )

    contents = {module_path(number): module(number) for number in range(files)}
    build_repository(root, [{"message": "Start", "files": contents}])
    # As after a clone: packed, and with no file as young as the index.
    subprocess.run(["git", "gc", "--quiet"], cwd=root, check=False, capture_output=True)
    time.sleep(1.1)
    subprocess.run(["git", "status", "--short"], cwd=root, check=True, capture_output=True)
    os.sync()


def copy_seconds(root: Path) -> float:
    target = root.with_name("copy")
    result = timed(["cp", "-a", root / "src", target])
    shutil.rmtree(target)
    os.sync()
    if result.exit_code:
        raise SystemExit("the copy failed")
    return result.seconds


async def edit_seconds(root: Path, numbers: list[int]) -> list[float]:
    """Each edit through one server, the first included."""
    from mcp import Client, StdioServerParameters
    from mcp.types import TextContent

    arguments = [*TALLYGATE[1:], "mcp", f"--repo={root}", "--test=true"]
    keys = {"XDG_CONFIG_HOME": str(root.with_name("config"))}
    seconds = []
    async with Client(StdioServerParameters(command=TALLYGATE[0], args=arguments, env=keys)) as mcp:
        await mcp.list_tools()
        for number in numbers:
            old = f"total = value * {number} + 3\n"
            edit = {"file": module_path(number), "old_string": old, "new_string": f"{old[:-1]}0\n"}
            started = time.perf_counter()
            (reply,) = (await mcp.call_tool("change", {"edits": [edit]})).content
            seconds.append(time.perf_counter() - started)
            if not isinstance(reply, TextContent) or json.loads(reply.text)["status"] != "written":
                raise SystemExit(f"an edit was not written: {reply}")
    return seconds


def measure(arguments: Namespace) -> Json:
    numbers = list(
        range(0, arguments.files, arguments.files // arguments.rounds // arguments.edits)
    )
    copies, firsts, warm = [], [], []
    with tempfile.TemporaryDirectory() as folder:
        generate(root := Path(folder, "tree"), arguments.files)
        for start in range(arguments.rounds):
            copies.append(copy_seconds(root))
            shutil.rmtree(root / ".git/tallygate", ignore_errors=True)
            chosen = numbers[start :: arguments.rounds][: arguments.edits]
            first, *rest = asyncio.run(edit_seconds(root, chosen))
            firsts.append(first)
            warm += rest
    return {
        name: {
            "Median": f"{median(seconds) * 1000:,.0f} ms",
            "Range": f"{min(seconds) * 1000:,.0f} to {max(seconds) * 1000:,.0f} ms",
            "Times as fast as the copy": round(median(copies) / median(seconds), 1),
        }
        for name, seconds in (("`cp -a`", copies), ("First edit", firsts), ("Warm edit", warm))
    }


if __name__ == "__main__":
    parser = plain_parser(__doc__)
    parser.add_argument("--files", type=int, default=30_000)
    parser.add_argument("--rounds", type=int, default=3, help="each has a copy and a new server")
    parser.add_argument("--edits", type=int, default=11, help="in each round")
    raise SystemExit(run(parser, measure))
