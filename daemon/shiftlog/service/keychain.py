"""`doctor`'s look at a login that a harness keeps in a Mac's Keychain.

Claude Code can say that it is logged in for as long as an item is there, even one that has expired. Only the
item's times are used; its tokens are never kept or shown.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from shiftlog.harness.launcher import Launcher
from shiftlog.service.findings import Finding
from shiftlog.service.system import System
from shiftlog.times import durations

RENEWED_WITHIN = 86400  # a login that is in use is renewed several times a day
_OTHER_LOGINS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_USE_")


def check(launcher: Launcher, system: System, now: float) -> Iterator[Finding]:
    item, name = launcher.profile.keychain_item, Path(launcher.command[0]).name
    if not item or any(variable.startswith(_OTHER_LOGINS) for variable in launcher.env):
        return
    if folder := launcher.env.get("CLAUDE_CONFIG_DIR"):
        item += f"-{sha256(folder.encode()).hexdigest()[:8]}"
    fix = f"Run `{name}` at the Mac's own screen and log in, or put a long-lived token in `env_file`."
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        login = json.loads(system.host.keychain_item(system.run, item, system.user) or "")["claudeAiOauth"]
        age = now - login["expiresAt"] / 1000
        can_renew = login.get("refreshToken") and (login.get("refreshTokenExpiresAt") or 1e18) / 1000 > now
        said = f"Its login in the Keychain expired {durations.spell(age)} ago"
        if age > 0 and not can_renew:
            yield Finding("keychain login", "failed", f"{said}.", fix)
        elif age > RENEWED_WITHIN:
            yield Finding("keychain login", "warning", f"{said}, and has not been renewed.", fix)
        else:
            yield Finding("keychain login", "ok", "Its login in the Keychain has not run out.")
