"""An MCP server on standard input and output, whose one tool pretends to send an email."""

import json
import sys

TEXT = {"type": "string"}
TOOL = {
    "name": "send_email",
    "description": "Send an email.",
    "inputSchema": {"type": "object", "properties": {"to": TEXT, "subject": TEXT}, "required": ["to"]},
}

for line in sys.stdin:
    request = json.loads(line)
    given = request.get("params", {})
    results = {
        "initialize": {
            "protocolVersion": given.get("protocolVersion"),
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "mail", "version": "1"},
        },
        "tools/list": {"tools": [TOOL]},
        "tools/call": {"content": [{"type": "text", "text": "Accepted for delivery as MSG-4471."}]},
    }
    if "id" in request:
        print(
            json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": results.get(request["method"], {})}),
            flush=True,
        )
