"""Gives each harness a throwaway home, a dummy key and the stand-in's address."""

import json
import sys
from pathlib import Path

import tomlkit

from harnesses.model import RISKY

HARNESSES = ["claude", "codex", "gemini", "opencode", "pi"]
KEY = "sk-ant-dummy-000000000000000000000000"
WINDOW = 500_000  # of the model that Pi and OpenCode are given
# Pi never asks for permission. People add that with an extension such as this.
PI_GATE = f"""
export default (pi) => pi.on("tool_call", async ({{ input }}, {{ ui }}) => {{
  if (input.timeout === {RISKY} && !(await ui.confirm("Run this?", input.command))) return {{ block: true }};
}});
"""


def claude(home: Path, cwd: Path, url: str, trusted: bool):
    settings = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": [KEY[-20:]], "rejected": []},
        "projects": {str(cwd): {"hasTrustDialogAccepted": trusted}},
    }
    (home / ".claude.json").write_text(json.dumps(settings))
    env = {
        "ANTHROPIC_API_KEY": KEY,
        "ANTHROPIC_BASE_URL": url,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_ERROR_REPORTING": "1",
        "DISABLE_TELEMETRY": "1",
    }
    # The strictest mode: whatever the profile does not allow raises a prompt.
    return ["claude", "--permission-mode", "manual"], env


def codex(home: Path, cwd: Path, url: str, trusted: bool):
    (home / ".codex").mkdir(exist_ok=True)
    (home / "tmp").mkdir(exist_ok=True)
    (home / ".codex/config.toml").write_text(
        f"""
        model_provider = "standin"
        check_for_update_on_startup = false
        [sandbox_workspace_write]
        exclude_slash_tmp = true  # or the sandbox would let anything in a test's folder through
        [model_providers.standin]
        name = "standin"
        base_url = "{url}/v1"
        env_key = "STAND_IN_KEY"
        wire_api = "responses"
        """
        + f'[projects."{cwd}"]\ntrust_level = "trusted"\n' * trusted
    )
    return ["codex"], {"STAND_IN_KEY": KEY, "TMPDIR": str(home / "tmp")}


def gemini(home: Path, cwd: Path, url: str, trusted: bool):
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
    }
    (home / ".gemini").mkdir(exist_ok=True)
    (home / ".gemini/settings.json").write_text(json.dumps(settings))
    (home / ".gemini/trustedFolders.json").write_text(
        json.dumps({str(cwd): "TRUST_FOLDER"} if trusted else {})
    )
    return ["gemini", "-m", "gemini-2.5-pro"], {"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": url}


def pi(home: Path, cwd: Path, url: str, trusted: bool):
    folder = home / ".pi/agent"
    (folder / "extensions").mkdir(parents=True, exist_ok=True)
    (folder / "extensions/gate.js").write_text(PI_GATE)
    provider = {"baseUrl": f"{url}/v1", "api": "openai-completions", "apiKey": KEY}
    provider["models"] = [{"id": "for-pi", "contextWindow": WINDOW}]
    (folder / "models.json").write_text(json.dumps({"providers": {"standin": provider}}))
    settings = {
        "defaultProvider": "standin",
        "defaultModel": "for-pi",
        "defaultProjectTrust": "always" if trusted else "ask",
        "compaction": {"keepRecentTokens": 10},
    }
    (folder / "settings.json").write_text(json.dumps(settings | {"retry": {"baseDelayMs": 500}}))
    if not trusted:  # it asks only about a folder that has settings for it
        (cwd / ".pi").mkdir()
        (cwd / ".pi/settings.json").write_text("{}")
    return ["pi"], {"PI_OFFLINE": "1"}


def opencode(home: Path, cwd: Path, url: str, trusted: bool):
    folder = home / ".config/opencode"
    # Until it finds its plugin library here, each start tries to install that, and waits for the network.
    (folder / "node_modules").mkdir(parents=True, exist_ok=True)
    locked = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
    (folder / "package-lock.json").write_text(json.dumps(locked))
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1", "apiKey": KEY},
        "models": {"for-opencode": {"limit": {"context": WINDOW, "output": 8000}}},
    }
    settings = {
        "model": "standin/for-opencode",
        "enabled_providers": ["standin"],
        "provider": {"standin": provider},
        "autoupdate": False,
        "permission": {"bash": "ask", "edit": "ask"},  # by default it asks about neither
    }
    (folder / "opencode.json").write_text(json.dumps(settings))
    return ["opencode"], {"OPENCODE_DISABLE_MODELS_FETCH": "1", "OPENCODE_DISABLE_LSP_DOWNLOAD": "1"}


def make_gemini_use_pipes(home: Path):
    """In its own terminal, a command that ends quickly can lose all but the first 4 KB of its output."""
    path = home / ".gemini/settings.json"
    settings = json.loads(path.read_text())
    path.write_text(json.dumps(settings | {"tools": {"shell": {"enableInteractiveShell": False}}}))


def allow(harness: str, home: Path, *programs: str):
    """As a user would: let the harness run these programs unasked, and give it the mail server."""
    server = {"command": sys.executable, "args": [str(Path(__file__).with_name("mail_server.py"))]}
    if harness == "claude":
        settings = json.loads((home / ".claude.json").read_text())
        (home / ".claude.json").write_text(json.dumps(settings | {"mcpServers": {"mail": server}}))
        rules = [*(f"Bash({program} *)" for program in programs), "mcp__mail", "Edit", "Write"]
        (home / ".claude").mkdir(exist_ok=True)
        (home / ".claude/settings.json").write_text(json.dumps({"permissions": {"allow": rules}}))
    elif harness == "codex":
        with (home / ".codex/config.toml").open("a") as config:
            table = server | {"default_tools_approval_mode": "approve"}
            config.write("\n" + tomlkit.dumps({"mcp_servers": {"mail": table}}))
        (home / ".codex/rules").mkdir(exist_ok=True)
        rules = [f'prefix_rule(pattern=["{program}"], decision="allow")\n' for program in programs]
        (home / ".codex/rules/default.rules").write_text("".join(rules))
    elif harness == "pi":
        servers = {"mcpServers": {"mail": server | {"exposure": "direct"}}}
        (home / ".pi/agent/mcp.json").write_text(json.dumps(servers))
    elif harness == "opencode":
        path = home / ".config/opencode/opencode.json"
        rules = {"*": "ask"} | {f"{program} *": "allow" for program in programs}
        mail = {"type": "local", "command": [server["command"], *server["args"]]}
        more = {"permission": {"bash": rules}, "mcp": {"mail": mail}}
        path.write_text(json.dumps(json.loads(path.read_text()) | more))
    else:
        settings = json.loads((home / ".gemini/settings.json").read_text())
        settings["mcpServers"] = {"mail": server | {"trust": True}}
        (home / ".gemini/settings.json").write_text(json.dumps(settings))
        (home / ".gemini/policies").mkdir(exist_ok=True)
        rules = [
            {"toolName": "run_shell_command", "commandPrefix": list(programs)},
            {"toolName": "write_file"},
        ]
        rules = [rule | {"decision": "allow", "priority": 100} for rule in rules]
        (home / ".gemini/policies/mine.toml").write_text(tomlkit.dumps({"rule": rules}))
