"""Fetches the heartbeat's URL, and prints why if it cannot.

It has its own process because a look-up of a name cannot be timed out, and because on macOS a process
that has used the network settings may no longer be able to start others.
"""

import http.client
import json
import sys
import urllib.error
import urllib.request


def main() -> int:
    order = json.load(sys.stdin)
    try:
        urllib.request.urlopen(order["url"], timeout=order["timeout"]).close()
    except urllib.error.HTTPError as error:
        print(f"the server answered {error.code}")
    except (OSError, ValueError, http.client.HTTPException):
        print("the server could not be reached")
    else:
        return 0
    return 1


if __name__ == "__main__":
    sys.exit(main())
