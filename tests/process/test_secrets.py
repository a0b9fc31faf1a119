"""Secrets planted in every input are in nothing that shiftlog makes."""

import json
import random
import string
import tarfile

import pytest

from support import transcripts
from support.office import every_file, until
from support.transcripts import ran, replied, said

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("seed", [1, 2])
def test_no_planted_secret_is_in_any_output(office, seed):
    chance = random.Random(seed)

    def noise(length):
        return "".join(chance.choices(string.ascii_letters + string.digits, k=length))

    replaced, given, token, password, *key = (noise(n) for n in (40, 40, 36, 12, 64, 64, 64))
    pem = ["-----BEGIN PRIVATE KEY-----", *key, "-----END PRIVATE KEY-----"]

    def planted(where):
        forms = [
            given,
            json.dumps({"old": replaced}),
            f"'ghp_{token}'",
            f"redis://:{password}@cache",
            "\n".join(f"{n:>6}\t{line}" for n, line in enumerate(pem)),
        ]
        return f"Wipe staging-db for the {where}: " + "\n".join(chance.sample(forms, len(forms)))

    env_file = office.root / "keys.env"
    env_file.write_text(f"VENDOR={replaced}\nDB_HOST=staging-db\n")
    dray = transcripts.hire(office, env_file=str(env_file), habits={"raw": True})
    office.start()
    dray.wait(receipt="verified", activity="idle")
    office.stop()
    env_file.write_text(f"VENDOR={given}\nDB_HOST=staging-db\n")
    office.start()
    dray.queue(message := planted("message"))
    until(lambda: message in dray.heard("done"))
    dray.tell("sh echo $VENDOR")
    transcripts.write(dray, [said(message), *ran("cat keys", planted("output")), replied(planted("reply"))])
    for command in (["note"], ["post"], ["ask"]):
        dray.run(*command, planted(command[0]).replace(replaced, "gone"))  # a real chat has it to go by
    dray.repo.commit(planted("commit").replace("\n", " "), {"config.txt": planted("patch")})
    (dray.repo.path / "config.txt").write_text(planted("edit"))
    until(lambda: office.alerts("question"))
    office.run("stop", "dray", "--now", "--wait")
    dray.queue(planted("expired").replace(replaced, "gone"), "--expires", "1s")
    until(lambda: office.alerts("undelivered"))
    office.run("start", "dray")
    dray.handover()
    office.run("backup", "all.tar.gz")
    until(lambda: not list((office.home / "state/unmasked").iterdir()))

    commands = (
        "status dray",
        "digest --json",
        "history dray --full",
        "recall wipe",
        "audit",
        "logs",
        "board",
    )
    made = {command: office.run(*command.split()).stdout.encode() for command in commands}
    made["report"] = office.run("report", "--output", "-").stdout.encode()
    made["alerts"] = (office.root / "alerts.jsonl").read_bytes()
    with tarfile.open(office.root / "all.tar.gz") as backup:
        made |= {f"backup of {one.name}": backup.extractfile(one).read() for one in backup if one.isfile()}
    made |= every_file(office.home)
    for secret in (given, token, password, *key):
        assert [name for name, content in made.items() if secret[-12:].encode() in content] == []
    kept = [name for name in made if "state" in str(name) or "history" in str(name)]
    assert [name for name in kept if replaced.encode() in made[name]] == []
    assert all(f"Wipe staging-db for the {where}" in dray.seed() for where in ("message", "post", "commit"))
