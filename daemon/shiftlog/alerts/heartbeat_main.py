"""Fetches the heartbeat's URL, and prints why if it cannot.

It has its own process because a look-up of a name cannot be timed out, and because on macOS a process
that has used the network settings may no longer be able to start others.
"""

import http.client
import json
import ssl
import sys
import urllib.error
import urllib.request

import certifi

from shiftlog.alerts import network_failures


def main() -> int:
    order = json.load(sys.stdin)
    trust = ssl.create_default_context()
    trust.load_verify_locations(certifi.where())  # python.org's Python for macOS comes with no certificates
    try:
        urllib.request.urlopen(order["url"], timeout=order["timeout"], context=trust).close()
    except urllib.error.HTTPError as error:
        print(f"the server answered {error.code}")
    except (OSError, ValueError, http.client.HTTPException) as error:
        print(network_failures.explain(str(error)) or "the server could not be reached")
    else:
        return 0
    return 1


if __name__ == "__main__":
    sys.exit(main())
