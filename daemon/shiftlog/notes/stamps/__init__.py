"""Reading one time stamp, in any language and zone. Start at stamps.py."""
