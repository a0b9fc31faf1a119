"""The pairing with a phone: one private file, which alone has the token.

It lies in `state/`, which no backup takes. So a restored home is not paired, and cannot take the original's
messages. Format 1 is a JSON object.
"""

import json
from dataclasses import asdict, dataclass, field

from shiftlog.errors import ShiftlogError
from shiftlog.home import Home
from shiftlog.masking import masker
from shiftlog.system import files, locks

VERSION = 1
CODE_LASTS = 15 * 60
GUESSES_EACH, GUESSES_IN_ALL = 5, 100  # so that one stranger cannot use up the owner's


@dataclass(frozen=True)
class Pairing:
    id: str  # new for each run of `pair`
    service: str
    server: str
    token: str = field(repr=False)
    bot: str = ""  # as people find it
    person: str = ""  # the service's id for the owner
    chat: str = ""
    code: str = ""  # until the owner has sent it
    code_until: float = 0.0
    wrong_guesses: list[str] = field(default_factory=list)  # who made each

    @property
    def is_complete(self) -> bool:
        return not self.code

    def takes_code(self, now: float) -> bool:
        return not self.is_complete and now <= self.code_until and len(self.wrong_guesses) < GUESSES_IN_ALL


def read(home: Home) -> Pairing | None:
    """The pairing, if there is one. From here on its token is masked."""
    try:
        stored = json.loads(home.pairing.read_bytes())
        if stored.pop("version") > VERSION:
            raise ShiftlogError(f"{home.pairing} was written by a newer shiftlog. Upgrade to use it.")
        pairing = Pairing(**stored)
        learn(pairing.token)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise ShiftlogError(f"{home.pairing} cannot be read: {error.strerror}.") from None
    except (ValueError, TypeError, LookupError, AttributeError):
        raise ShiftlogError(f"{home.pairing} is damaged. Run `shiftlog pair` again.") from None
    return pairing


def learn(token: str) -> None:
    """Tell the masker of a token. A Telegram bot's begins with its public id, and the rest is enough."""
    masker.learn(secret for secret in (token, token.rpartition(":")[2]) if len(secret) >= 8)


def replace(home: Home, new: Pairing | None) -> None:
    home.make()
    with locks.on_folder(home.state):
        if new:
            _write(home, new)
        else:
            home.pairing.unlink(missing_ok=True)


def update(home: Home, changed: Pairing) -> None:
    """Store a change, unless `pair` has been run since the pairing was read."""
    with locks.on_folder(home.state):
        if (current := read(home)) and current.id == changed.id:
            _write(home, changed)


def _write(home: Home, pairing: Pairing) -> None:
    files.write(home.pairing, json.dumps({"version": VERSION, **asdict(pairing)}))
    home.pairing.chmod(0o600)
