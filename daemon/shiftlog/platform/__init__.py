"""What Linux and macOS do differently. `host` is the module for this machine, and both have the same names.

Holders and `note` load this, so each function imports what it needs itself.
"""

import sys

if sys.platform == "linux":
    from shiftlog.platform import linux as host
else:
    from shiftlog.platform import macos as host

__all__ = ["host"]
