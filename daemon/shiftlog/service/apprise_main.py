"""Sends one notification. Its own process can be timed out, and keeps Apprise out of the daemon's memory."""

import json
import sys

import apprise


def main() -> int:
    order = json.load(sys.stdin)
    services = apprise.Apprise()
    if not services.add(order["url"]):
        return 2
    sent = services.notify(
        title=order["title"],
        body=order["body"],
        notify_type=apprise.NotifyType(order["type"]),
        body_format=apprise.NotifyFormat.TEXT,
    )
    return 0 if sent else 1


if __name__ == "__main__":
    sys.exit(main())
