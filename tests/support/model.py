"""A stand-in for the model APIs. It notes each request, may call a shell tool, and then says so."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

REPLY = "model-says-done"
USAGE = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}


class Model:
    def __init__(self):
        self.requests = []
        self.commands = []  # shell commands to ask for, one a turn
        model = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                model.requests.append(body)
                answer = model.answer(self.path, body)
                streams = isinstance(answer, list)
                events = (
                    f"event: {e.get('type')}\n" * ("type" in e) + f"data: {json.dumps(e)}\n\n"
                    for e in answer
                )
                content = "".join(events) if streams else json.dumps(answer)
                self.send_response(200)
                self.send_header(
                    "Content-Type", "text/event-stream" if streams else "application/json"
                )
                self.end_headers()
                self.wfile.write(
                    (content + "data: [DONE]\n\n" * (streams and "chat" in self.path)).encode()
                )

            def log_message(self, *args):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, daemon=True).start()

    def saw(self, text):
        return json.dumps(text, ensure_ascii=False)[1:-1] in json.dumps(
            self.requests, ensure_ascii=False
        )

    def take_command(self, body, tool):
        offered = f'"name": "{tool}"' in json.dumps(body.get("tools"))
        return self.commands.pop(0) if offered and self.commands else None

    def answer(self, path, body):
        if "count_tokens" in path or "countTokens" in path:
            return USAGE | {"totalTokens": 1}
        if "/messages" in path:
            return self.anthropic(body)
        if "/responses" in path:
            return self.responses(body)
        if "chat/completions" in path:
            choice = {
                "index": 0,
                "finish_reason": "stop",
                "delta" if body.get("stream") else "message": {
                    "role": "assistant",
                    "content": REPLY,
                },
            }
            completion = {
                "id": "c",
                "model": "m",
                "choices": [choice],
                "usage": {"prompt_tokens": 1, "completion_tokens": 1},
            }
            return [completion] if body.get("stream") else completion
        candidate = {
            "candidates": [
                {"content": {"role": "model", "parts": [{"text": REPLY}]}, "finishReason": "STOP"}
            ]
        }
        return [candidate] if "stream" in path else candidate

    def anthropic(self, body):
        message = {
            "id": f"m{len(self.requests)}",
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": [],
            "usage": USAGE,
        }
        if not body.get("stream"):
            return message | {
                "content": [{"type": "text", "text": REPLY}],
                "stop_reason": "end_turn",
            }
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": REPLY}
        if command := self.take_command(body, "Bash"):
            block = {
                "type": "tool_use",
                "id": f"t{len(self.requests)}",
                "name": "Bash",
                "input": {},
            }
            delta = {"type": "input_json_delta", "partial_json": json.dumps({"command": command})}
        return [
            {"type": "message_start", "message": message},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {
                "type": "message_delta",
                "delta": {"stop_reason": "tool_use" if command else "end_turn"},
                "usage": USAGE,
            },
            {"type": "message_stop"},
        ]

    def responses(self, body):
        item = {
            "type": "message",
            "role": "assistant",
            "content": [{"type": "output_text", "text": REPLY}],
        }
        if command := self.take_command(body, "exec_command"):
            item = {
                "type": "function_call",
                "call_id": f"c{len(self.requests)}",
                "name": "exec_command",
                "arguments": json.dumps({"cmd": command}),
            }
        return [
            {"type": "response.created", "response": {"id": "r"}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": "r", "usage": USAGE}},
        ]
