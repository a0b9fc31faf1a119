"""Sends one notification, in a process that can be timed out and keeps Apprise out of the daemon's memory."""

import io
import json
import logging
import re
import sys

import apprise

from shiftlog.alerts import network_failures
from shiftlog.text.formatting import size
from shiftlog.text.splitting import in_utf16, split

_NTFY_BYTES = 4096  # a longer body becomes an attachment
_MARGIN = 20  # for what a service puts between the title and the body


def main() -> int:
    order = json.load(sys.stdin)
    services = apprise.Apprise()
    if not services.add(order["url"]):
        return 2
    # A zero-width space keeps an agent's text from calling everyone in a room.
    body = re.sub(r"@(?=everyone|here|channel|room|all\b)|<(?=[@!#])", "\\g<0>\u200b", order["body"])
    parts = _parts(next(iter(services)), order["title"], body)
    logged = io.StringIO()  # Apprise gives the cause of a failure only in its debug log
    logging.basicConfig(stream=logged, level=logging.DEBUG)
    kind, plain = apprise.NotifyType(order["type"]), apprise.NotifyFormat.TEXT
    sent = all(
        services.notify(title=order["title"], body=part, notify_type=kind, body_format=plain)
        for part in parts
    )
    if sent:
        return 0
    print(network_failures.explain(logged.getvalue()))
    return 1


def _parts(service: apprise.NotifyBase, title: str, body: str) -> list[str]:
    """The body in parts that fit the service with their title."""
    if service.overflow_mode != apprise.OverflowMode.UPSTREAM:  # the URL says what to do
        return [body]
    measure, most = (size, _NTFY_BYTES) if service.service_name == "ntfy" else (in_utf16, service.body_maxlen)
    return split(body, max(most // 3, most - measure(title) - _MARGIN), measure)


if __name__ == "__main__":
    sys.exit(main())
