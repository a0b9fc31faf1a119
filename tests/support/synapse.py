"""A real Synapse on loopback, and a phone on it. `scripts/synapse` installs it."""

import json
import os
import socket
import subprocess
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote
from urllib.request import ProxyHandler, Request, build_opener

from support.bot_api import Shown
from support.office import until

PYTHON = Path(__file__).parents[2] / ".cache/synapse/bin/python"
FREELY = {"per_second": 1000, "burst_count": 1000}


class Synapse:
    def __init__(self, folder):
        assert PYTHON.exists(), "Synapse is not installed. Run scripts/synapse."
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        listener = {"port": port, "bind_addresses": ["127.0.0.1"], "type": "http"}
        config = {
            "server_name": "localhost",
            "report_stats": False,
            "listeners": [listener | {"resources": [{"names": ["client"]}]}],
            "database": {"name": "sqlite3", "args": {"database": ":memory:"}},
            "signing_key": "ed25519 a_test " + "A" * 43,
            "macaroon_secret_key": "made up",
            "trusted_key_servers": [],
            "federation_domain_whitelist": [],
            "enable_registration": True,
            "enable_registration_without_verification": True,
            "bcrypt_rounds": 4,
            **dict.fromkeys(["rc_message", "rc_registration", "rc_room_creation"], FREELY),
        }
        (folder / "synapse.yaml").write_text(json.dumps(config))
        self.url = f"http://127.0.0.1:{port}"
        with open(folder / "synapse.log", "w") as log:
            command = [PYTHON, "-m", "synapse.app.homeserver", "-c", "synapse.yaml"]
            self._process = subprocess.Popen(command, cwd=folder, env={}, stdout=log, stderr=log)

    def wait(self):
        def answers():
            assert self._process.poll() is None, "Synapse has exited. See synapse.log."
            with suppress(OSError):
                return self.call("GET", "/login")

        until(answers, "Synapse to answer", 120)

    def close(self):
        self._process.kill()
        self._process.wait()

    def call(self, method, path, body=None, token=None):
        data = None if body is None else json.dumps(body).encode()
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        request = Request(f"{self.url}/_matrix/client/v3{path}", data, headers, method=method)
        with build_opener(ProxyHandler({})).open(request, timeout=30) as response:
            return json.load(response)

    def register(self):
        account = {"username": f"u{os.urandom(4).hex()}", "password": "x", "auth": {"type": "m.login.dummy"}}
        made = self.call("POST", "/register", account)
        return made["user_id"], made["access_token"]


class MatrixPhone:
    def __init__(self, server):
        server.wait()
        self.server, self.room = server, None
        (self.bot, self.token), (self.person, self._own_token) = server.register(), server.register()
        self.pair_words = ["matrix", "--server", server.url, "--user", self.person]
        self._latest = None

    def in_room(self, method, path, body=None):
        return self.server.call(method, f"/rooms/{quote(self.room)}{path}", body, self._own_token)

    def accept(self):
        (self.room,) = self.server.call("GET", "/sync", token=self._own_token)["rooms"]["invite"]
        self.in_room("POST", "/join", {})

    def _events(self):
        events = self.in_room("GET", "/messages?dir=f&limit=1000")["chunk"]
        return [event for event in events if event["sender"] == self.bot]

    def shown(self):
        found = {}
        for event in self._events():
            relation = event["content"].get("m.relates_to", {})
            if event["type"] == "m.reaction":
                found[relation["event_id"]].buttons.append(relation["key"])
            elif relation:
                ref = relation["event_id"]
                found[ref] = Shown(ref, event["content"]["m.new_content"]["body"], [])
            elif event["type"] == "m.room.message":
                found[event["event_id"]] = Shown(event["event_id"], event["content"]["body"], [])
        return list(found.values())

    def arrived_at(self, shown):
        return self.in_room("GET", f"/event/{quote(shown.ref)}")["origin_server_ts"] / 1000

    def _post(self, content, kind="m.room.message"):
        return self.in_room("PUT", f"/send/{kind}/{os.urandom(8).hex()}", content)["event_id"]

    def write(self, text, reply_to=None):
        content = {"msgtype": "m.text", "body": text}
        if reply_to:  # as older apps do
            quoted = f"<{self.bot}> {reply_to.text}".replace("\n", "\n> ")
            content["body"] = f"> {quoted}\n\n{text}"
            content["m.relates_to"] = {"m.in_reply_to": {"event_id": reply_to.ref}}
        self._latest = self._post(content)

    def press(self, shown, place):
        relation = {"rel_type": "m.annotation", "event_id": shown.ref, "key": shown.buttons[place]}
        self._post({"m.relates_to": relation}, "m.reaction")

    def forward(self, text):
        self._post({"msgtype": "m.text", "body": text, "m.forwarded": {}})

    def edit(self, text):
        relation, new = (
            {"rel_type": "m.replace", "event_id": self._latest},
            {"msgtype": "m.text", "body": text},
        )
        self._post({**new, "body": f"* {text}", "m.new_content": new, "m.relates_to": relation})

    def send_photo(self, caption):
        self._post({"msgtype": "m.image", "body": caption, "url": "mxc://localhost/a"})

    def faults(self):
        sent = (event["content"] for event in self._events() if event["type"] == "m.room.message")
        return [content for content in sent if content.get("m.mentions") != {} or "formatted_body" in content]
