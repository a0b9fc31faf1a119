"""Sends one notification, in a process that can be timed out and keeps Apprise out of the daemon's memory."""

import io
import json
import logging
import sys

import apprise

from shiftlog.alerts import network_failures


def main() -> int:
    order = json.load(sys.stdin)
    services = apprise.Apprise()
    if not services.add(order["url"]):
        return 2
    for service in services:  # a long digest must be split, or the service may refuse it
        if (
            service.overflow_mode == apprise.OverflowMode.UPSTREAM
            and len(order["body"]) > service.body_maxlen
        ):
            service.overflow_mode = apprise.OverflowMode.SPLIT
    logged = io.StringIO()  # Apprise gives the cause of a failure only in its debug log
    logging.basicConfig(stream=logged, level=logging.DEBUG)
    sent = services.notify(
        title=order["title"],
        body=order["body"],
        notify_type=apprise.NotifyType(order["type"]),
        body_format=apprise.NotifyFormat.TEXT,
    )
    if sent:
        return 0
    print(network_failures.explain(logged.getvalue()))
    return 1


if __name__ == "__main__":
    sys.exit(main())
