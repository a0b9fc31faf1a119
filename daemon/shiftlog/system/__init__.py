"""The operating system: safe writes, locks, threads, outside programs, git and the log."""
