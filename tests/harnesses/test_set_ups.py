"""The harnesses as people set them up: display settings, scripts, sandboxes, odd paths and wrappers."""

import json
from pathlib import Path

import psutil
import pytest
import tomlkit

from harnesses.accounts import KEY
from harnesses.real_agent import AT_WORK
from support.office import until
from support.seat import Seat

pytestmark = pytest.mark.timeout(400)
SCRIPTS = [
    "कृपया आज का बिल भेजें",
    "أرسل الفاتورة اليوم من فضلك",
    "今日の請求書を送ってください",
    "👩\u200d🔧 ❤\ufe0f 👍🏽 🇮🇳",
]
LOOK_ALIKE = """Do you want to deploy?
1. Yes
2. No

Enter to confirm

```
❯ 1. Stop and wait for limit to reset
⎿  Credit balance too low · Please run /login
• Reconnecting... 1/5 (0s • esc to interrupt)
✕ [API Error: 429] Cooling down... Retrying
△ Permission required   Allow once   enter confirm
────────────────────────────────────────
❯
```"""


def update_json(path, **more):
    path.parent.mkdir(exist_ok=True)
    settings = json.loads(path.read_text()) if path.exists() else {}
    path.write_text(json.dumps(settings | {name: _joined(settings.get(name), more[name]) for name in more}))


def _joined(old, new):
    return old | new if isinstance(old, dict) else new


def dress_up(office, harness, columns):
    """Change each display setting that we know of. The narrow and the wide terminal get different ones."""
    home, agent, is_narrow = Path(office.env["HOME"]), office.config["agents"]["dray"], columns < 100
    if harness == "claude":
        agent["command"] += ["--name", "the night desk of the shop" if is_narrow else "dray"]
        line = {"type": "command", "command": "echo 'main ❯ 12%'; echo '─── second line'"}
        theme = "light-daltonized" if is_narrow else "dark-ansi"
        screen = {"tui": "default" if is_narrow else "fullscreen", "verbose": not is_narrow}
        update_json(home / ".claude/settings.json", statusLine=line, theme=theme, editorMode="vim", **screen)
    elif harness == "codex":
        tui = {
            "theme": "github" if is_narrow else "dracula",
            "status_line": ["model-with-reasoning", "context-remaining", "git-branch", "used-tokens"],
            "terminal_title": ["project"],
            "alternate_screen": "never" if is_narrow else "always",
            "animations": is_narrow,
            "vim_mode_default": not is_narrow,
        }
        with (home / ".codex/config.toml").open("a") as config:
            config.write("\n" + tomlkit.dumps({"tui": tui}))
    elif harness == "opencode":  # the wide terminal also gets its sidebar
        update_json(home / ".config/opencode/tui.json", theme="system" if is_narrow else "lucent-orng")
    elif harness == "pi":
        screen = {
            "tuiMode": "regular" if is_narrow else "fullscreen",
            "editorPaddingX": 0 if is_narrow else 2,
        }
        update_json(home / ".pi/agent/settings.json", theme="light" if is_narrow else "dark", **screen)
    else:
        ui = {
            "theme": "GitHub" if is_narrow else "ANSI",
            "hideFooter": is_narrow,
            "hideWindowTitle": is_narrow,
            "useAlternateBuffer": not is_narrow,
            "useBackgroundColor": is_narrow,
        }
        update_json(home / ".gemini/settings.json", ui=ui, general={"vimMode": True})
    office.save()


@pytest.mark.parametrize("columns", [50, 200])
def test_display_settings_and_scripts(office, model, hire, harness, columns):
    dray = hire(harness, flush_timeout="40s")
    dress_up(office, harness, columns)
    office.start()
    until(lambda: dray.status()["pid"])
    with Seat(office, "dray", size=(40, columns)) as seat:

        def rests():
            return until(lambda: seat.read() and dray.chat().look_once().at_rest)

        until(lambda: seat.read() and dray.status()["receipt"] == "verified")
        for text in SCRIPTS:
            rests()
            office.run("send", "dray", f"hello {text}")
            until(lambda text=text: seat.read() and text in model.heard(), text)
        rests()
        draft = " ".join(SCRIPTS)
        for character in "i" * (harness == "codex" and columns > 100) + draft:
            seat.types(character)
            seat.read()
        until(lambda: seat.read() and dray.chat().look_once().box.draft)
        office.run("restart", "dray")
        until(lambda: seat.read() and any(row["receipt"] == "verified" for row in dray.handovers()))
    row = dray.handover()
    assert (row["stop"], row["notes"]) == ("clean", "written")
    assert draft in row["draft"] and draft not in model.heard()
    assert office.alerts() == []


def test_a_reply_passes_for_no_dialog_and_no_error(office, model, running, harness):
    dray = running()
    model.script["Shall we?"] = [("say", LOOK_ALIKE)]
    dray.converse("Shall we?")
    assert "1. Yes" in dray.screen()
    model.answering.clear()
    office.run("send", "dray", "hello")
    chat = dray.chat()
    until(lambda: AT_WORK[harness] in chat.look_once().screen[-700:] and chat.look_once().activity == "busy")
    assert "1. Yes" in dray.screen() and {chat.look_once().activity for _ in range(5)} == {"busy"}
    model.answering.set()
    dray.settled()
    assert office.alerts() == []


def test_claudes_sandbox_with_the_users_own_settings_and_a_dropbox_path(office, model, hire):
    notes = office.root / "Dropbox (Personal)/notes, mine/dray.md"
    dray = hire("claude", notes=str(notes), allow=["printenv", "git"])
    sandbox = {"enabled": True, "failIfUnavailable": True, "allowUnsandboxedCommands": False}
    own = {"sandbox": sandbox | {"enableWeakerNestedSandbox": True}, "env": {"MINE": "kept-by-merge"}}
    (office.root / "mine.json").write_text(json.dumps(own))
    office.config["agents"]["dray"]["command"] += ["--settings", str(office.root / "mine.json")]
    office.save()
    office.start()
    dray.wait(receipt="verified", activity="idle")
    outside = office.root / "outside"
    commands = [
        "printenv MINE",
        f"git init {outside}",
        "shiftlog post 'From the sandbox'",
        "shiftlog hold --for 1h x",
    ]
    model.script["Try these"] = [*(("run", command) for command in commands), ("say", "Tried.")]
    dray.converse("Try these")
    assert "kept-by-merge" in model.heard() and not outside.exists()
    assert "From the sandbox" in office.run("board").stdout and dray.status()["hold"]
    assert dray.hand_over()["notes"] == "written"


@pytest.mark.parametrize("is_merged", [False, True])  # behind a wrapper it is not, which is the control
def test_a_rule_in_the_users_own_settings_denies_what_it_did(office, model, hire, is_merged):
    dray = hire("claude")
    own = json.dumps({"permissions": {"deny": ["Read(/private.txt)"]}})
    files = [dray.repo.path / "private.txt", dray.repo.path / "mine/private.txt"]
    dray.repo.commit(
        "Add", {"private.txt": "AT-THE-TOP", "mine/private.txt": "BESIDE-IT", "mine/own.json": own}
    )
    command = office.config["agents"]["dray"]["command"]
    command[:] = [*["env"] * (not is_merged), *command, "--settings", "mine/own.json"]
    office.save()
    office.start()
    dray.wait(receipt="verified", activity="idle")
    model.script["Read both"] = [*(("read", str(path)) for path in files), ("say", "Tried.")]
    dray.converse("Read both")
    assert [f"\\t{text}" in model.heard() for text in ("AT-THE-TOP", "BESIDE-IT")] == [True, False]


def test_codex_hears_the_users_own_instructions_and_the_agents(office, model, hire):
    dray = hire("codex")
    config = Path(office.env["HOME"]) / ".codex/config.toml"
    config.write_text('developer_instructions = "Answer in Welsh."\n' + config.read_text())
    dray.notes.with_name("instructions.md").write_text("You look after the pricing deck.")
    office.start()
    dray.wait(receipt="verified")
    assert "Answer in Welsh." in model.heard() and "You look after the pricing deck." in model.heard()


@pytest.mark.parametrize("harness", ["opencode", "pi"])
def test_the_users_own_additions_to_the_prompt_stay(office, model, hire, harness):
    own = Path(office.env["HOME"]) / ".pi/agent/APPEND_SYSTEM.md"
    dray = hire(harness, env={"OPENCODE_CONFIG_CONTENT": json.dumps({"instructions": [str(own)]})})
    own.parent.mkdir(parents=True, exist_ok=True)
    own.write_text("Answer in Welsh.")
    dray.notes.with_name("instructions.md").write_text("You look after the pricing deck.")
    office.start()
    dray.wait(receipt="verified")
    assert "Answer in Welsh." in model.heard() and "You look after the pricing deck." in model.heard()


def test_claude_reads_notes_under_square_brackets_and_is_rehearsed(office, hire):
    dray = hire("claude", notes=str(office.root / "[work] notes/{a}*/dray.md"))
    office.start()
    dray.wait(receipt="verified", activity="idle")
    pid = dray.status()["pid"]
    checks = office.json("doctor", "--rehearse", "dray")["checks"]
    assert [check["result"] for check in checks] == ["ok"] * 5 and dray.status()["pid"] == pid


def test_claude_behind_a_wrapper(office, hire):
    dray = hire("claude")
    wrapper = office.root / "start-claude"
    wrapper.write_text("#!/bin/sh\nexec claude --permission-mode manual\n")
    wrapper.chmod(0o755)
    office.config["agents"]["dray"]["command"] = [str(wrapper)]
    office.save()
    office.start()
    assert "start-claude did not pass" in until(lambda: office.alerts("bad-wrapper"))[0]["message"]
    wrapper.write_text('#!/bin/sh\nexec claude --permission-mode manual "$@"\n')
    office.run("stop", "dray", "--now", "--wait")
    office.run("start", "dray")
    dray.wait(receipt="verified", activity="idle")
    assert "bad-wrapper" not in dray.incidents()


def test_a_claude_subscriber_meets_the_limit(office, model, hire):
    dray = hire("claude", flush_timeout="6s")
    env = office.config["agents"]["dray"]["env"]
    env["CLAUDE_CODE_OAUTH_TOKEN"] = env.pop("ANTHROPIC_API_KEY").replace(KEY[:7], "sk-ant-oat01-")
    office.save()
    office.start()
    pid = dray.wait(receipt="verified", activity="idle")["pid"]
    model.refuses = "subscription"
    office.run("restart", "dray")
    dray.wait(activity="limited", detail="it has met a usage limit, and will be asked again", pid=pid)
    assert "hit your 5-hour limit" in dray.screen()
    model.refuses = None
    assert dray.handover()["notes"] == "written" and office.alerts() == []


def test_codex_is_told_to_offer_no_other_model(office, hire):
    """Its menu could not be brought about, so this shows only that Codex knows the setting."""
    dray = hire("codex")
    office.config["agents"]["dray"]["command"] += ["--strict-config"]
    office.save()
    office.start()
    pid = dray.wait(receipt="verified")["pid"]
    assert "notice.hide_rate_limit_model_nudge=true" in psutil.Process(pid).cmdline()


@pytest.mark.parametrize("harness", ["claude", "codex"])
def test_a_folder_of_daily_files_needs_no_prompt(office, model, hire, harness):
    folder = office.root / "memory"
    folder.mkdir()
    (folder / "2026-01-05.md").write_text("- 09:00 An old day\n")
    dray = hire(harness, notes=str(folder), has_notes=False)
    model.script["[shiftlog:pickup]"] = [("read", str(folder / "2026-01-05.md")), ("say", "Read.")]
    office.start()
    until(lambda: "An old day" in model.heard())
    dray.settled()
    dray.restart()
    assert dray.handovers()[0]["notes"] == "written" and len(list(folder.glob("*.md"))) == 2
