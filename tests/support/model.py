"""A scripted model on loopback, which speaks the APIs of Anthropic, Gemini and OpenAI."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Model(ThreadingHTTPServer):
    """`script` gets the text of a request, and gives a sentence, or a tool's name and arguments."""

    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), Handler)
        self.script, self.asked = script, []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        asked = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.server.asked.append(asked)
        request = json.loads(asked)
        # A request without tools is for a title or the like.
        answer = self.server.script(asked) if request.get("tools") else "{}"
        speakers = {"/messages": anthropic, "/responses": responses, "/completions": chat}
        speak = next((each for path, each in speakers.items() if path in self.path), gemini)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for chunk in speak(answer, f"call_{len(self.server.asked)}"):
            name = f"event: {chunk['type']}\n" if "type" in chunk else ""
            self.wfile.write(f"{name}data: {json.dumps(chunk)}\n\n".encode())
        self.wfile.write(b"data: [DONE]\n\n" if speak is chat else b"")

    def log_message(self, *_):
        pass


def gemini(answer, _call):
    is_text = isinstance(answer, str)
    part = {"text": answer} if is_text else {"functionCall": {"name": answer[0], "args": answer[1]}}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return [{"candidates": [candidate], "usageMetadata": {"totalTokenCount": 1}}]


def chat(answer, call):
    delta, ending = {"content": answer}, "stop"
    if not isinstance(answer, str):
        function = {"name": answer[0], "arguments": json.dumps(answer[1])}
        delta = {"tool_calls": [{"index": 0, "id": call, "type": "function", "function": function}]}
        ending = "tool_calls"
    choices = [{"delta": delta | {"role": "assistant"}}, {"delta": {}, "finish_reason": ending}]
    chunk = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "scripted"}
    return [chunk | {"choices": [{"index": 0, "finish_reason": None} | each]} for each in choices]


def responses(answer, call):
    if isinstance(answer, str):
        content = [{"type": "output_text", "text": answer}]
        item = {"type": "message", "role": "assistant", "content": content}
    else:
        item = {"type": "function_call", "call_id": call, "name": answer[0]}
        item["arguments"] = json.dumps(answer[1])
    return [
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": call}},
    ]


def anthropic(answer, call):
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": answer}
    if not isinstance(answer, str):
        block = {"type": "tool_use", "id": call, "name": answer[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(answer[1])}
    usage = {"input_tokens": 1, "output_tokens": 1}
    start = {"id": call, "type": "message", "role": "assistant", "model": "m", "content": []}
    ending = {"stop_reason": "end_turn" if isinstance(answer, str) else "tool_use"}
    return [
        {"type": "message_start", "message": start | {"usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": ending, "usage": usage},
        {"type": "message_stop"},
    ]
