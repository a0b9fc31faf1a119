"""The life of an agent as a pure state machine: no I/O and no clock. Start at machine.py."""
