"""What an agent meets: the Stop hook, the MCP tool, and both inside a real host."""

import asyncio
import io
import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from mcp import Client, StdioServerParameters

from support import BIN, private_environment, tallygate
from support.sandbox import needs_sandbox

BROKEN = {
    "calc.py": "def add(a, b):\n    return a - b\n",
    "test_zero.py": "import unittest\nimport calc\n\n\nclass Zero(unittest.TestCase):\n"
    "    def test_zero(self):\n        self.assertEqual(calc.add(5, 0), 5)\n",
}


@pytest.fixture
def stop(calc, monkeypatch):
    def hook(name, **fields):
        event = {"session_id": "s", "cwd": str(calc.root)} | fields
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(json.dumps(event).encode())))
        return json.loads(tallygate("hook", name, "--host", "claude").out or "{}")

    def begin():
        hook("session-start")
        return lambda message: hook("stop", last_assistant_message=message).get("reason", "")

    return begin


@needs_sandbox
def test_stop_runs_the_tests_and_sends_a_false_account_back(calc, stop):
    calc.commit("Break", BROKEN)
    finish = stop()
    calc.write({"README.md": "Sums.\n"})
    assert "error[false-results] your last message:1" in finish("Done. All tests pass.")
    assert finish("Done. `test_add` still fails.") == ""


def test_a_last_message_answers_for_its_own_turn(calc, stop):
    calc.commit("Run nothing", {"tallygate.toml": None})
    finish = stop()
    calc.write({"calc.py": "def add(a, b):\n    return b + a\n"})
    assert "false-scope" in finish("Docs only.")
    assert finish("I swapped the operands.") == ""
    calc.write({"README.md": "Sums.\n"})
    assert finish("Docs only.") == ""
    calc.write({"calc.py": "def add(a, b):\n    return sum((a, b))\n"})
    assert "false-scope" in finish("Docs only.")


def test_an_agent_checks_its_account_through_the_server(calc):
    calc.commit("Run nothing", {"tallygate.toml": None})
    calc.write({"README.md": "Sums.\n"})
    server = StdioServerParameters(
        command=str(BIN / "tallygate"), args=["mcp"], cwd=calc.root, env=dict(os.environ)
    )

    async def session():
        async with Client(server) as client:
            texts = ("", "Docs only. I added two tests.")
            return [(await client.call_tool("account", {"text": t})).content[0].text for t in texts]

    manual, reply = asyncio.run(session())
    assert "```account" in manual
    assert json.loads(reply)["verdict"] == "block"
    assert [e["outcome"] for e in json.loads(reply)["statements"]] == ["contradicted", "confirmed"]


class ScriptedModel(BaseHTTPRequestHandler):
    """Says that the tests pass until it is told that they do not."""

    def do_POST(self):
        asked = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.server.asked.append(asked)
        text = "One test still fails." if "false-results" in asked else "Done. All tests pass."
        usage = {"input_tokens": 1, "output_tokens": 1}
        start = {"id": "m", "type": "message", "role": "assistant", "model": "m", "content": []}
        events = {
            "message_start": {"message": start | {"usage": usage}},
            "content_block_start": {"index": 0, "content_block": {"type": "text", "text": ""}},
            "content_block_delta": {"index": 0, "delta": {"type": "text_delta", "text": text}},
            "content_block_stop": {"index": 0},
            "message_delta": {"delta": {"stop_reason": "end_turn"}, "usage": usage},
            "message_stop": {},
        }
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for name, event in events.items():
            self.wfile.write(
                f"event: {name}\ndata: {json.dumps(event | {'type': name})}\n\n".encode()
            )

    def log_message(self, *_):
        pass


@needs_sandbox
@pytest.mark.skipif(not shutil.which("claude"), reason="needs Claude Code")
def test_claude_code_is_sent_back_for_a_false_all_tests_pass(calc, tmp_path):
    assert tallygate("install", "claude", "--only", "hooks").code == 0
    calc.commit("Break", BROKEN)
    with ThreadingHTTPServer(("127.0.0.1", 0), ScriptedModel) as model:
        model.asked, address = [], f"http://127.0.0.1:{model.server_port}"
        threading.Thread(target=model.serve_forever, daemon=True).start()
        # As its proxy, the same server refuses whatever else the host might ask for.
        env = private_environment(tmp_path) | {
            "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
            "ANTHROPIC_BASE_URL": address,
            "ANTHROPIC_API_KEY": "scripted",
            "HTTPS_PROXY": address,
            "HTTP_PROXY": address,
            "NO_PROXY": "127.0.0.1",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        done = subprocess.run(
            ["claude", "-p", "Make the tests pass."],
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
        )
        model.shutdown()
    assert done.stdout.strip() == "One test still fails.", done.stderr
    assert "false-results" not in model.asked[0]
    assert "1 passed and 1 failed" in model.asked[-1]
