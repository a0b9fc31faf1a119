"""macOS's side of the platform. linux.py says what each function is for. No Mac has run this."""

from typing import Literal

Condition = Literal["running", "suspended", "gone"]

DEFAULT_LANG = "en_US.UTF-8"
ADOPTS_ORPHANS = False


def boot_id() -> str:
    """Not the boot time, which macOS moves whenever the clock is set."""
    from shiftlog import programs

    return programs.run(["/usr/sbin/sysctl", "-n", "kern.bootsessionuuid"], 30).text.strip()


def birth(pid: int) -> float | None:
    import psutil

    try:
        return psutil.Process(pid).create_time()
    except (psutil.Error, OSError, SystemError):
        return None


def condition(pid: int, born: float | None = None) -> Condition:
    """`born` is not compared: here it moves when the clock is set, and a live chat would pass for dead."""
    import psutil

    try:
        status = psutil.Process(pid).status()
    except (psutil.Error, OSError, SystemError):
        return "gone"
    if status == psutil.STATUS_ZOMBIE:
        return "gone"
    return "suspended" if status == psutil.STATUS_STOPPED else "running"


def family(root: int) -> list[int] | None:
    return None


def adopt_orphans() -> bool:
    return False


def has_writers(descriptor: int) -> bool | None:
    return None


def release_free_memory() -> None:
    """Its allocator does this unasked."""


def share_one_heap() -> None:
    """Its allocator keeps no heap for each thread."""
