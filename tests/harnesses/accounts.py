"""Gives each harness a throwaway home, a dummy key and the stand-in's address."""

import json
from pathlib import Path

KEY = "sk-ant-dummy-000000000000000000000000"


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
