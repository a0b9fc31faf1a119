"""Why a server was not reached, in words that quote nothing: an error can hold a URL, and so a token."""

import re

from shiftlog.platform import host

_CAUSES = (
    ("certificate has expired", "its TLS certificate has expired"),
    ("Hostname mismatch|IP address mismatch", "its TLS certificate is for another name"),
    ("CERTIFICATE_VERIFY_FAILED", "its TLS certificate is not trusted"),
    (r"SSLError|\[SSL", "the TLS handshake failed"),
    ("No route to host", f"there is no route to it. {host.NO_ROUTE_ADVICE}".strip(" .")),
    ("Connection refused", "it refused the connection"),
    ("Name or service not known|nodename nor servname|name resolution", "its name could not be looked up"),
    ("timed out", "it took too long to answer"),
)


def explain(error: str) -> str:
    """The cause of `error`, as a sentence without its full stop. Empty if the cause is not known here."""
    causes = (words for pattern, words in _CAUSES if re.search(pattern, error))
    return next((f"the server could not be reached: {words}" for words in causes), "")
