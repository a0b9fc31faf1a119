"""The daemon: feeds events to the state machine and carries out its effects."""
