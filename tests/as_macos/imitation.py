"""Makes every Python of one virtual environment meet a Mac's conditions, as far as Linux can make them.

shiftlog gets the macOS side of its platform, and so no subreaper, no file leases and a census every five
seconds. It may not open /proc, sees no environment of Apple's own programs, and has a Mac's short socket
addresses. A test can move the clock's step or the login session with files in the home's parent folder.
"""

import os
import sys
from functools import wraps
from importlib.machinery import PathFinder

SOCKET_ADDRESS_LIMIT = 103


def called_by_shiftlog(depth):
    return sys._getframe(depth + 1).f_globals.get("__name__", "").startswith("shiftlog.")


def refuse_what_a_mac_lacks(event, arguments):
    if event in ("open", "os.listdir") and str(arguments[0]).startswith("/proc") and called_by_shiftlog(1):
        raise FileNotFoundError(2, "A Mac has no /proc", arguments[0])
    is_address = event in ("socket.bind", "socket.connect") and isinstance(arguments[1], str)
    if is_address and len(os.fsencode(arguments[1])) > SOCKET_ADDRESS_LIMIT:
        raise OSError("AF_UNIX path too long")


def number_in(name):
    """From a file beside the home. A holder has no environment, but its home is among its arguments."""
    home = os.environ.get("SHIFTLOG_HOME") or sys.argv[-2:][0]
    try:
        with open(os.path.join(os.path.dirname(home), name)) as file:
            return int(file.read() or 0)
    except OSError:
        return 0


def change_psutil(psutil):
    environ, create_time, ppid = psutil.Process.environ, psutil.Process.create_time, psutil.Process.ppid

    def hidden_environ(process):
        program = process.exe() if called_by_shiftlog(1) else ""
        is_apples = os.path.dirname(program) in ("/bin", "/usr/bin") and "python" not in program
        return {} if is_apples else environ(process)

    @wraps(ppid)
    def ppid_on_a_mac(process):
        """An orphan goes to pid 1, even where the tests run under a subreaper, such as a user's systemd."""
        parent = ppid(process)
        return 1 if str(parent) in os.environ.get("IMITATION_ANCESTORS", "").split() else parent

    psutil.Process.environ, psutil.Process.ppid = hidden_environ, ppid_on_a_mac
    psutil.Process.create_time = lambda process: (
        create_time(process) + (number_in("clock-step") if called_by_shiftlog(1) else 0)
    )


def change_platform(platform):
    from shiftlog.platform import linux, macos

    def boot_id():
        with open("/proc/sys/kernel/random/boot_id") as file:
            return file.read().strip()

    macos.boot_id, macos.DEFAULT_LANG = boot_id, linux.DEFAULT_LANG
    macos.login_session = lambda: 100_000 + number_in("login-session")
    platform.host = macos


class ChangeOnImport:
    """So that a program which never loads these, such as a holder, still does not."""

    @staticmethod
    def find_spec(name, path, target=None):
        change = {"psutil": change_psutil, "shiftlog.platform": change_platform}.get(name)
        if not change or not (spec := PathFinder.find_spec(name, path)):
            return None
        load = spec.loader.exec_module
        spec.loader.exec_module = lambda module: (load(module), change(module))
        return spec


sys.meta_path.insert(0, ChangeOnImport)
sys.addaudithook(refuse_what_a_mac_lacks)
