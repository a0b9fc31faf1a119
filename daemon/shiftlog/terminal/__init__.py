"""Holder processes, their terminals, and the processes under them."""

# A holder's command line ends in this, its home and its agent's name. Holders outlive upgrades, so it stays.
HOLDER_MODULE = "shiftlog.terminal.holder_main"
