"""macOS's side of the platform. linux.py says what each function is for. No Mac has run this."""

DEFAULT_LANG = "en_US.UTF-8"
ADOPTS_ORPHANS = False


def boot_id() -> str:
    """Not the boot time, which macOS moves whenever the clock is set."""
    import subprocess

    asked = subprocess.run(["/usr/sbin/sysctl", "-n", "kern.bootsessionuuid"], capture_output=True, text=True)
    return asked.stdout.strip()


def birth(pid: int) -> float | None:
    import psutil

    try:
        return psutil.Process(pid).create_time()
    except (psutil.Error, OSError, SystemError):
        return None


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
