"""`completion`. The shell asks shiftlog itself, so the script is never out of date."""

import argparse
import shlex
from contextlib import suppress
from itertools import count, takewhile

from argcomplete.completers import SuppressCompleter
from argcomplete.finders import CompletionFinder

from shiftlog.cli import arguments, dispatch, output
from shiftlog.cli.arguments import Arguments
from shiftlog.config.load import load
from shiftlog.errors import ShiftlogError

MORE_HELP = 'In bash or zsh: eval "$(shiftlog completion bash)". In fish: pipe it to `source`.'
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


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=SCRIPTS)


def parse(parser: argparse.ArgumentParser, words: list[str]) -> argparse.Namespace:
    """Parse the arguments. Completion scripts pass the line so far after --for, and it may hold any flag."""
    if words[:1] == ["--for"]:
        return argparse.Namespace(line=words[1:] or [""])
    return parser.parse_args(words, argparse.Namespace(line=None))


def run(args: Arguments) -> None:
    if args.line is None:
        print(SCRIPTS[args.shell])
    else:
        output.print_lines(_candidates(args.line[:-1], args.line[-1]))


def _candidates(before: list[str], begun: str) -> list[str]:
    """The completions of the partly typed word `begun`. With none, the shell offers files."""
    path: list[str] = []
    while names := dispatch.summaries(path):
        if not before:
            flags = ["--help"] if path else ["--help", "--version"]
            return [word for word in (*names, *flags) if word.startswith(begun)]
        name, *before = before
        if name not in names:
            return []
        path.append(name)
    parser = dispatch.parser_for(path)
    for action in parser._actions:
        if action.dest in arguments.AGENT_ARGUMENTS and path != ["add"]:
            action.completer = _agents  # type: ignore[attr-defined]
    finder = CompletionFinder(
        parser, always_complete_options=False, default_completer=SuppressCompleter(), append_space=False
    )
    start = "".join(f"{shlex.quote(word)} " for word in before)
    lines = takewhile(bool, (finder.rl_complete(start + begun, number) for number in count()))
    return [str(line).removeprefix(start) for line in lines]


def _agents(**_: object) -> list[str]:
    with suppress(ShiftlogError):
        return list(load().agents)
    return []
