"""completion. The shell asks shiftlog itself, so the script is never out of date."""

import io
import re
from contextlib import redirect_stdout, suppress

from shiftlog.cli import book, common
from shiftlog.cli.main import BY_NAME, main
from shiftlog.errors import ShiftlogError

SCRIPTS = {
    "bash": """_shiftlog() {
    COMPREPLY=($(shiftlog completion --for "${COMP_WORDS[@]:1:COMP_CWORD-1}" "${COMP_WORDS[COMP_CWORD]}"))
}
complete -o default -F _shiftlog shiftlog""",
    "zsh": """_shiftlog() {
    compadd -- ${(f)"$(shiftlog completion --for "${(@)words[2,CURRENT]}")"} || _files
}
(( $+functions[compdef] )) || { autoload -Uz compinit && compinit }
compdef _shiftlog shiftlog""",
    "fish": """function _shiftlog
    set -l word (commandline -ct)
    shiftlog completion --for (commandline -opc)[2..-1] "$word" | string match -r '.+'
    or __fish_complete_path "$word"
end
complete -c shiftlog -f -a '(_shiftlog)'""",
}
_VERBS = {
    "book": list(book.COMMANDS),
    "service": ["install", "uninstall", "print"],
    "completion": list(SCRIPTS),
}
_TAKE_AGENTS = {
    "status",
    "audit",
    "notes",
    "seed",
    "schedule",
    "logs",
    "start",
    "stop",
    "restart",
    "attach",
    "peek",
    "send",
}


def completion(words: list[str]) -> None:
    if words[:1] == ["--for"]:
        *before, last = words[1:] or [""]
        common.print_lines(word for word in _candidates(before, last) if word.startswith(last))
        return
    parser = common.parser(
        "completion", 'In bash or zsh: eval "$(shiftlog completion bash)". In fish: pipe it to `source`.'
    )
    parser.add_argument("shell", choices=SCRIPTS)
    print(SCRIPTS[parser.parse_args(words).shell])


def _candidates(before: list[str], last: str) -> list[str]:
    if not before:
        return [*BY_NAME, "--help", "--version"]
    verbs = _VERBS.get(before[0])
    if verbs and len(before) == 1:
        return verbs
    if last.startswith("-") and before[0] in BY_NAME and (not verbs or before[1] in verbs):
        with redirect_stdout(io.StringIO()) as shown, suppress(SystemExit):
            main([*before[: 2 if verbs else 1], "--help"])
        return sorted(
            {"--help", *re.findall(r"(?<![\w-])--[a-z][\w-]*", shown.getvalue().partition("\n\n")[0])}
        )
    if before[-1] in ("--agent", "--to") or (before[0] in _TAKE_AGENTS and before[-1] != "--file"):
        with suppress(ShiftlogError):
            return list(common.config().agents)
    return []
