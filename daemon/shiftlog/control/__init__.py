"""How a command talks to the daemon."""
