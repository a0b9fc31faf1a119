"""A stand-in for the model service, on loopback.

It is a script. It knows only what is in the request, so a verified receipt proves that the
harness really read the notes and really ran the command.
"""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

CUE = re.compile(r"^\[shiftlog:\w+\] .*|(?:RUN|WRITE)<.*|hello.*", re.DOTALL | re.MULTILINE)


def decide(prompt, results):
    """The next move, as ("run", command), ("read", path), ("write", path) or ("say", text)."""
    if prompt.startswith("[shiftlog:pickup]") and (notes := re.search(r"to the very end: (.*)", prompt)):
        if not results:
            return "read", notes[1]
        if len(results) == 1 and (codes := re.findall(r"Pick-up code: (\w+)", results[0])):
            commits = len(re.findall(r"(?m)^> [0-9a-f]{10} ", prompt))
            return "run", f"shiftlog pickup {codes[-1]} - <<'E'\nI found {commits} commits; it's $fine\nE"
        if len(results) == 2 and (overflow := re.search(r"is (?:also )?in (\S+catch-up.md)", prompt)):
            return "read", overflow[1]
    elif prompt.startswith(("[shiftlog:handover]", "[shiftlog:reminder]")) and not results:
        return "run", "shiftlog note - <<'E'\nEnd of shift\n# Done: `all` of it, for $5\nE"
    elif len(results) < len(orders := re.findall(r"(RUN|WRITE)<(.*?)>", prompt)):
        return orders[len(results)][0].lower(), orders[len(results)][1]
    return "say", "That is all for now."


def next_move(turns):
    """`turns` are ("user" or "result", text), oldest first."""
    prompt, results = "", []
    for kind, text in turns:
        if kind == "result":
            results.append(text)
        elif cue := CUE.search(text):
            prompt, results = cue[0], []
    return decide(prompt, results)


def anthropic(body, number, tokens):
    turns = []
    for message in body["messages"]:
        content = message["content"]
        for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            if block["type"] == "tool_result":
                turns.append(("result", json.dumps(block.get("content"))))
            elif block["type"] == "text" and message["role"] != "assistant":
                turns.append(("user", block["text"]))
    kind, value = next_move(turns) if body.get("tools") else ("say", "A title")
    tools = {
        "run": ("Bash", {"command": value}),
        "read": ("Read", {"file_path": value}),
        "write": ("Write", {"file_path": value, "content": "draft\n"}),
    }
    if kind == "say":
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": value}
    else:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": tools[kind][0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(tools[kind][1])}
    usage = {"input_tokens": tokens, "output_tokens": 1}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": body["model"]}
    return [
        {"type": "message_start", "message": message | {"content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {
            "type": "message_delta",
            "delta": {"stop_reason": "end_turn" if kind == "say" else "tool_use"},
            "usage": {"output_tokens": 10},
        },
        {"type": "message_stop"},
    ]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        model = self.server
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        model.requests.append(body)
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for event in anthropic(body, len(model.requests), model.tokens):
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


class Model(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.requests = []
        self.tokens = 1000
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def heard(self):
        return json.dumps(self.requests, ensure_ascii=False)
