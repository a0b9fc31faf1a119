"""A scripted stand-in for a chat, for the demo and for trying shiftlog with no account."""
