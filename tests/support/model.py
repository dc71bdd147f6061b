"""A stand-in for the model APIs. It notes each request, may call a shell tool, and then says so."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

REPLY = "model-says-done"
USAGE = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}


class OurTool(NamedTuple):
    """A call of a tool of `git poly mcp`."""

    name: str
    arguments: dict


class Model:
    def __init__(self):
        self.requests = []
        self.commands = []  # shell commands or OurTools to ask for, one a turn
        self.may_answer = threading.Event()  # clear it to keep the agent waiting for the model
        self.may_answer.set()
        model = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                model.requests.append(body)
                model.may_answer.wait(60)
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

    def take_call(self, body, shell_tool, command_field, our_prefix):
        """The next tool and its arguments. A request without a shell tool is only for a title."""
        if not self.commands or f'"name": "{shell_tool}"' not in json.dumps(body.get("tools")):
            return None
        step = self.commands.pop(0)
        if isinstance(step, OurTool):
            return our_prefix + step.name, step.arguments
        return shell_tool, {command_field: step}

    def answer(self, path, body):
        if "count_tokens" in path or "countTokens" in path:
            return USAGE | {"totalTokens": 1}
        if "/messages" in path:
            return self.anthropic(body)
        if "/responses" in path:
            return self.responses(body)
        if "chat/completions" in path:
            return self.chat(body)
        candidate = {
            "candidates": [
                {"content": {"role": "model", "parts": [{"text": REPLY}]}, "finishReason": "STOP"}
            ]
        }
        return [candidate] if "stream" in path else candidate

    def chat(self, body):
        message = {"role": "assistant", "content": REPLY}
        our_prefix = "poly_" if "poly_status" in json.dumps(body.get("tools")) else "poly-"
        if call := self.take_call(body, "bash", "command", our_prefix):
            name, arguments = call
            if name == "bash":
                arguments |= {"description": "a step"}
            function = {"name": name, "arguments": json.dumps(arguments)}
            tool_call = {"index": 0, "id": f"c{len(self.requests)}", "type": "function"}
            message = {"role": "assistant", "tool_calls": [tool_call | {"function": function}]}
        choice = {
            "index": 0,
            "finish_reason": "tool_calls" if call else "stop",
            "delta" if body.get("stream") else "message": message,
        }
        completion = {
            "id": "c",
            "model": "m",
            "choices": [choice],
            "usage": {"prompt_tokens": 1, "completion_tokens": 1},
        }
        return [completion] if body.get("stream") else completion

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
        if call := self.take_call(body, "Bash", "command", "mcp__poly__"):
            block = {
                "type": "tool_use",
                "id": f"t{len(self.requests)}",
                "name": call[0],
                "input": {},
            }
            delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
        return [
            {"type": "message_start", "message": message},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {
                "type": "message_delta",
                "delta": {"stop_reason": "tool_use" if call else "end_turn"},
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
        if call := self.take_call(body, "exec_command", "cmd", ""):
            item = {
                "type": "function_call",
                "call_id": f"c{len(self.requests)}",
                "name": call[0],
                "arguments": json.dumps(call[1]),
            }
            if call[0] != "exec_command":
                item["namespace"] = "mcp__poly"
        return [
            {"type": "response.created", "response": {"id": "r"}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": "r", "usage": USAGE}},
        ]
