"""Asking the person at the terminal."""

import sys


def ask(question: str) -> str:
    """The person's answer, which is empty if there is no terminal to ask."""
    if not sys.stdin.isatty():
        return ""
    try:
        return input(f"{question} ").strip()
    except EOFError:
        return ""


def confirm(question: str, *, default: bool) -> bool:
    """Ask for a yes or a no. With no answer, or no terminal, it is `default`."""
    answer = ask(f"{question} {'[Y/n]' if default else '[y/N]'}")
    return answer.lower() in ("y", "yes") if answer else default
