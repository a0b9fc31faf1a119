"""A stand-in for the model service, on loopback.

It is a script. It knows only what is in the request, so a verified receipt proves that the
harness really read the notes and really ran the command.
"""

import itertools
import json
import re
import shlex
import threading
import time
from collections import namedtuple
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

RECOVER = "[shiftlog:recover]"
ASKED_TO_RECOVER = f"{RECOVER} You are a copy"
CUE = re.compile(r"^\[shiftlog:\w+\] .*|(?:RUN|RISK|WRITE)<.*|hello.*", re.DOTALL | re.MULTILINE)
RISKY = 99_999  # the timeout by which a gate that a test gives Pi knows a command that needs approval


Served = namedtuple("Served", "input output is_title")


class Script(dict):
    """For a prompt or one of our tags: its moves, the last of which is ("say", text)."""

    def __init__(self):
        self.answered = []  # each list of moves, as its last is made


def as_told(prompt, text):
    return f"- <<'E'\n{text}\nE" if "<<'E'" in prompt else shlex.quote(text)


def decide(prompt, results):
    """The next move, as a kind and its command, path or text. "risk" is a command that needs approval."""
    by_command = "Run `shiftlog read`" in prompt
    if prompt.startswith("[shiftlog:pickup]") and (notes := re.search(r"to the very end: (.*)", prompt)):
        if by_command and results and "Pick-up code" not in results[0]:
            results = results[1:]  # on a busy machine Gemini CLI can drop a command's output, so read again
        if not results:
            return ("run", "shiftlog read") if by_command else ("read", notes[1])
        if len(results) == 1 and (codes := re.findall(r"Pick-up code: (\w+)", results[0])):
            commits = len(re.findall(r"(?m)^> [0-9a-f]{10} ", prompt))
            return "run", f"shiftlog pickup {codes[-1]} " + as_told(
                prompt, f"I found {commits} commits; it's $fine"
            )
        if len(results) == 2 and (overflow := re.search(r"is (?:also )?in (\S+catch-up.md)", prompt)):
            return ("run", "shiftlog read catch-up") if by_command else ("read", overflow[1])
    elif prompt.startswith(("[shiftlog:handover]", "[shiftlog:reminder]")) and not results:
        return "run", "shiftlog note " + as_told(prompt, "End of shift\n### Done: `all` of it, for $5")
    elif len(results) < len(orders := re.findall(r"(RUN|RISK|WRITE)<(.*?)>", prompt)):
        return orders[len(results)][0].lower(), orders[len(results)][1]
    return "say", "That is all for now."


def next_move(turns, script):
    """`turns` are ("user" or "result", text), oldest first.

    `script` has the moves for prompts of a test's own.
    """
    prompt, results, moves = "", [], None
    for kind, text in turns:
        if kind == "result":
            results.append(text)
        elif "[shiftlog:" not in text and (
            key := max((key for key in script if key in text), key=len, default=None)
        ):
            results, moves = [], script[key]
        elif cue := CUE.search(text):
            prompt, results, moves = cue[0], [], script.get(cue[0].partition(" ")[0])
    if moves is None:
        return decide(prompt, results)
    script.answered += [moves] if len(results) >= len(moves) - 1 else []
    return moves[min(len(results), len(moves) - 1)]


def is_recovery(turns):
    return any(ASKED_TO_RECOVER in text for _, text in turns[-3:])


def anthropic(body, number, tokens, script):
    turns = []
    for message in body["messages"]:
        content = message["content"]
        for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            if block["type"] == "tool_result":
                turns.append(("result", json.dumps(block.get("content"))))
            elif block["type"] == "text" and message["role"] != "assistant":
                turns.append(("user", block["text"]))
    kind, value = next_move(turns, script) if body.get("tools") else ("say", "A title")
    if any("You are reviewing a claim" in text for _, text in turns):
        kind, value = "say", "The source says just that.\nVERDICT: accept"
    tools = {
        "run": ("Bash", {"command": value}),
        "risk": ("Bash", {"command": value}),
        "read": ("Read", {"file_path": value}),
        "write": ("Write", {"file_path": value, "content": "draft\n"}),
        "call": value,
        "mail": ("mcp__mail__send_email", value),
    }
    return anthropic_events(body, number, tokens, value if kind == "say" else tools[kind])


def anthropic_events(body, number, tokens, reply):
    """The stream for a reply, which is text, or a tool's name and its input."""
    if is_text := isinstance(reply, str):
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply}
    else:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": reply[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(reply[1])}
    usage = {"input_tokens": tokens, "output_tokens": 1}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": body["model"]}
    return [
        {"type": "message_start", "message": message | {"content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {
            "type": "message_delta",
            "delta": {"stop_reason": "end_turn" if is_text else "tool_use"},
            "usage": {"output_tokens": 10},
        },
        {"type": "message_stop"},
    ]


def openai(body, number, tokens, script):
    turns = []
    for item in body["input"]:
        if item.get("type", "").endswith("call_output"):
            turns.append(("result", json.dumps(item["output"])))
        elif item.get("type") == "agent_message":  # a subagent's task
            turns += [("user", part.get("encrypted_content", "")) for part in item["content"]]
        elif item.get("role") in ("user", "developer"):
            turns += [("user", part.get("text", "")) for part in item.get("content", [])]
    has_tools = body.get("tools") or any(item.get("tools") for item in body["input"])
    wants_title = "title" in json.dumps(body.get("text", {}).get("format"))
    kind, value = next_move(turns, script) if has_tools and not wants_title else ("say", "A title")
    patch = f"apply_patch <<'P'\n*** Begin Patch\n*** Add File: {value}\n+draft\n*** End Patch\nP"
    if kind == "say":
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": value}]}
    else:
        arguments = {"cmd": {"read": f"cat '{value}'", "write": patch}.get(kind, value)}
        if kind == "risk":
            arguments |= {"sandbox_permissions": "require_escalated", "justification": "May I?"}
        item = {"type": "function_call", "call_id": f"call_{number}", "name": "exec_command"}
        if kind == "call":
            namespace, _, item["name"] = value[0].rpartition(".")
            item |= {"namespace": namespace} if namespace else {}
            arguments = value[1]
        if kind == "mail":
            item, arguments = item | {"name": "send_email", "namespace": "mcp__mail"}, value
        item["arguments"] = json.dumps(arguments)
        if kind == "script":  # the way in which its default model calls every tool
            item = {"type": "custom_tool_call", "call_id": f"call_{number}", "name": "exec", "input": value}
    usage = {"input_tokens": tokens, "output_tokens": 10, "total_tokens": tokens + 10}
    return [
        {"type": "response.created", "response": {"id": f"resp_{number}"}},
        {"type": "response.output_item.done", "item": item | {"id": f"item_{number}"}},
        {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage}},
    ]


def google(body, number, tokens, script):
    turns = []
    for part in (
        part for content in body["contents"] if content["role"] == "user" for part in content["parts"]
    ):
        turns.append(
            ("result", json.dumps(part)) if "functionResponse" in part else ("user", part.get("text", ""))
        )
    kind, value = next_move(turns, script) if body.get("tools") or is_recovery(turns) else ("say", "{}")
    tools = {
        "read": ("read_file", {"file_path": value}),
        "write": ("write_file", {"file_path": value, "content": "draft\n"}),
        "call": value,
        "mail": ("mcp_mail_send_email", value),
    }
    name, arguments = tools.get(kind, ("run_shell_command", {"command": value}))
    part = {"text": value} if kind == "say" else {"functionCall": {"name": name, "args": arguments}}
    usage = {"promptTokenCount": tokens, "candidatesTokenCount": 10, "totalTokenCount": tokens + 10}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return [{"candidates": [candidate], "usageMetadata": usage}]


def completions(body, number, tokens, script):
    """/v1/chat/completions, for Pi and OpenCode. The model's name says whose tools to call."""
    turns = []
    for message in body["messages"]:
        content = message.get("content")
        if message["role"] == "tool":
            turns.append(("result", json.dumps(content)))
        elif message["role"] == "user":
            parts = [{"text": content}] if isinstance(content, str) else content
            turns += [("user", part.get("text", "")) for part in parts]
    kind, value = next_move(turns, script) if body.get("tools") or is_recovery(turns) else ("say", "A title")
    path, mail = {
        "for-pi": ("path", "mcp__mail__send_email"),
        "for-opencode": ("filePath", "mail_send_email"),
    }[body["model"]]
    tools = {
        "run": ("bash", {"command": value}),
        "risk": ("bash", {"command": value, "timeout": RISKY}),
        "read": ("read", {path: value}),
        "write": ("write", {path: value, "content": "draft\n"}),
        "call": value,
        "mail": (mail, value),
    }
    if kind == "say":
        delta = {"content": value}
    else:
        function = {"name": tools[kind][0], "arguments": json.dumps(tools[kind][1])}
        delta = {
            "tool_calls": [{"index": 0, "id": f"call_{number}", "type": "function", "function": function}]
        }
    chunk = {"id": f"chat_{number}", "object": "chat.completion.chunk", "model": body["model"]}
    end = {"index": 0, "delta": {}, "finish_reason": "stop" if kind == "say" else "tool_calls"}
    usage = {"prompt_tokens": tokens, "completion_tokens": 10, "total_tokens": tokens + 10}
    return [
        chunk | {"choices": [{"index": 0, "delta": {"role": "assistant"} | delta}]},
        chunk | {"choices": [end], "usage": usage},
    ]


def _error(code, kind, status, message, **more):
    return code, {"type": kind, "status": status, "message": message, "code": code} | more


# What each service answers, as far as the harnesses look at it.
REFUSALS = {
    "key": _error(401, "authentication_error", "UNAUTHENTICATED", "The key is not valid."),
    "limit": _error(429, "rate_limit_error", "RESOURCE_EXHAUSTED", "Too many requests."),
    "subscription": _error(429, "rate_limit_error", "RESOURCE_EXHAUSTED", "Rate limited."),
    "request": _error(400, "invalid_request_error", "INVALID_ARGUMENT", "An image could not be processed."),
    "outage": _error(500, "api_error", "INTERNAL", "Internal server error."),
    "credit": {
        anthropic: _error(
            400, "invalid_request_error", "", "Your credit balance is too low to access the Anthropic API."
        ),
        openai: (429, {"type": "insufficient_quota", "code": "insufficient_quota", "message": "No quota."}),
        completions: (429, {"code": "insufficient_quota", "message": "You exceeded your current quota."}),
        google: _error(429, "", "RESOURCE_EXHAUSTED", "Your prepayment credits are depleted."),
    },
}


def subscribers_limit():
    told = {"status": "rejected", "reset": str(int(time.time()) + 3600), "representative-claim": "five_hour"}
    return {f"anthropic-ratelimit-unified-{name}": value for name, value in told.items()}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        model = self.server
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        dialect = google if "contents" in body else openai if "input" in body else anthropic
        dialect = completions if self.path.endswith("/chat/completions") else dialect
        if refusal := REFUSALS.get(
            model.refuses(body, self.headers) if callable(model.refuses) else model.refuses
        ):
            code, error = refusal[dialect] if isinstance(refusal, dict) else refusal
            headers = subscribers_limit() if refusal is REFUSALS["subscription"] else {}
            self.answer(code, "application/json", json.dumps({"type": "error", "error": error}), headers)
            return
        model.requests.append(body)
        model.answering.wait(120)
        if ASKED_TO_RECOVER in json.dumps(body):
            model.answering_copies.wait(120)
        if dialect is anthropic:
            body = body | {"model": body["model"] + model.name_suffix}
        events = dialect(body, next(model.numbers), model.tokens, model.script)
        model.served.append(
            Served(model.tokens, 10, bool(re.search(r'"(A title|\{\})"}', json.dumps(events))))
        )
        if dialect is google and "stream" not in self.path:
            self.answer(200, "application/json", json.dumps(events[0]))
            return
        last = "data: [DONE]\n\n" * (dialect is completions)
        named = (f"event: {event['type']}\n" if "type" in event else "" for event in events)
        self.answer(
            200,
            "text/event-stream",
            "".join(f"{name}data: {json.dumps(event)}\n\n" for name, event in zip(named, events, strict=True))
            + last,
        )

    def answer(self, code, kind, text, headers=None):
        with suppress(OSError):  # the harness may have been closed
            self.send_response(code)
            for name, value in {"content-type": kind, **(headers or {})}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


class Model(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.requests = []
        self.served = []
        self.numbers = itertools.count(1)  # for ids, which a harness expects never to repeat
        self.tokens = 1000
        self.name_suffix = ""  # a service may answer under a longer name than was asked for
        self.script = Script()
        self.answering = threading.Event()  # clear it to keep a chat busy
        self.answering.set()
        self.answering_copies = threading.Event()
        self.answering_copies.set()
        self.refuses = None  # one of REFUSALS, or a function of the request and its headers that gives one
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def each_heard(self):
        return [json.dumps(request, ensure_ascii=False) for request in self.requests]

    def heard(self):
        return json.dumps(self.requests, ensure_ascii=False)
