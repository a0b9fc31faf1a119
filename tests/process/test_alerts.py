"""Alerts, the digest, the heartbeat, and reload."""

import json
import os
import shlex
import shutil
import signal
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from shiftlog.home import Home
from support.office import alive, until

pytestmark = pytest.mark.slow


@pytest.fixture
def inbox():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            server.received.append((self.path, body and json.loads(body)))
            self.send_response(200)
            self.end_headers()

        do_GET = do_POST

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.received, server.address = [], f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


def test_one_alert_for_an_incident_and_one_when_it_clears(office):
    dray = office.running(habits={"on_request": "ignore"}, flush_timeout="2s")
    dray.restart()
    dray.habits()
    dray.configure(flush_timeout="5m")
    for number in (1, 2):
        dray.handover(number)
        dray.restart()
    until(lambda: office.alerts("cleared"))
    first, second = office.alerts()
    assert (first["kind"], first["agent"], second["clears"]) == ("forced", "dray", "forced")
    assert "no notes" in first["message"] and first["at"].endswith("+00:00")


def test_a_stuck_or_broken_channel_holds_nothing_up(office, inbox):
    office.config["alerts"] |= {
        "command": [
            "sh",
            "-c",
            'while [ -d "$0" ] && [ ! -e "$0/go" ]; do sleep 0.1; done',
            str(office.root),
        ],
        "urls": ["nosuchservice://s3cret-token", f"json://{inbox.address}/alerts"],
        "timeout": "1h",
    }
    dray = office.running(habits={"on_request": "ignore"}, flush_timeout="1s")
    try:
        dray.restart()
        dray.handover()
        _, body = until(lambda: inbox.received)[0]
    finally:
        (office.root / "go").touch()
    assert body["title"].endswith("dray forced") and "no notes" in body["message"]
    logs = until(lambda: "does not understand" in (text := office.run("logs").stdout) and text)
    assert "s3cret" not in logs


def test_the_heartbeat_and_the_digest(office, inbox):
    office.config["alerts"] |= {
        "heartbeat_url": f"http://{inbox.address}/beat",
        "heartbeat_every": "200ms",
        "digest_at": "07:00",
    }
    dray = office.running()
    until(lambda: len(inbox.received) >= 3)
    dray.restart()
    dray.handover()
    office.stop()
    office.make_due("", "digest")
    office.start()
    (digest,) = until(lambda: office.alerts("digest"))
    assert digest["message"].startswith("Nothing needs a person.\n\ndray: 2 entries, 0 commits\n")
    assert "notes of shift 1" in digest["message"]
    assert digest["message"].endswith("More: shiftlog digest --full")


def test_reload_disturbs_only_what_changed(office):
    leaving = office.hire("leaving")
    staying = office.running("staying")
    pids = staying.status()["pid"], leaving.settled()["pid"]
    new = office.hire("new")
    del office.config["agents"]["leaving"]
    office.config["agents"]["staying"]["restart_at"] = "0 7 1 1 *"
    office.save()
    assert office.json("reload") == {"added": ["new"], "changed": ["staying"], "removed": ["leaving"]}
    new.settled()
    until(lambda: not alive(pids[1]))
    assert leaving.heard("wrote")
    status = staying.settled()
    assert status["pid"] == pids[0] and status["next_restart_at"].endswith("-01-01T07:00:00+00:00")


def test_a_broken_config_is_reported_and_the_old_one_stays(office):
    dray = office.running()
    pid = dray.status()["pid"]
    office.config["defaults"]["flush_timout"] = "1s"
    office.save()
    assert 'Did you mean "flush_timeout"?' in office.run("reload", code=2).stderr
    office.daemon.send_signal(signal.SIGHUP)
    until(lambda: office.alerts("bad-config"))
    assert dray.settled()["pid"] == pid and "old config" in office.run("status", "--check", code=1).stderr
    del office.config["defaults"]["flush_timout"]
    office.save()
    office.daemon.send_signal(signal.SIGHUP)
    until(lambda: office.alerts("cleared"))


@pytest.mark.parametrize("daemon", ["stays", "is killed"])
def test_alerts_stay_in_order_when_a_channel_fails(office, daemon):
    script = 'touch "$0/tried"; [ -e "$0/works" ] && cat >> "$0/alerts.jsonl"'
    office.config["alerts"]["command"] = ["sh", "-c", script, str(office.root)]
    dray = office.running(habits={"on_request": "ignore"}, flush_timeout="1s")
    dray.restart()
    until((office.root / "tried").exists)
    dray.habits()
    dray.configure(flush_timeout="1m")
    dray.restart()
    if daemon == "is killed":
        until(lambda: "alerts-failing" in dray.incidents())
        office.stop(signal.SIGKILL)
    (office.root / "works").touch()
    if daemon == "is killed":
        office.start()
    until(lambda: office.alerts("cleared"))
    assert [(alert["kind"], alert["clears"]) for alert in office.alerts()] == [
        ("forced", None),
        ("cleared", "forced"),
    ]
    until(lambda: dray.incidents() == {})


def stop_during_an_alert(office, then):
    """Tell the daemon to stop while its channel has taken an alert, and is still busy with `then`."""
    script = f'cat >> "$0/alerts.jsonl"; echo $$ > "$0/channel.pid"; {then}'
    office.config["alerts"] |= {"command": ["sh", "-c", script, str(office.root)], "timeout": "1h"}
    office.running()
    office.run("ask", "--agent", "dray", "First?")
    until(lambda: (pid := office.root / "channel.pid").exists() and pid.read_text())
    office.stop()


def test_an_alert_that_is_on_its_way_when_the_daemon_stops_comes_once(office):
    socket = shlex.quote(str(Home(office.home).daemon_socket()))  # it goes when the daemon begins to stop
    stop_during_an_alert(office, f"while [ -e {socket} ]; do sleep 0.05; done")
    office.run("ask", "--agent", "dray", "Second?")
    office.start()
    until(lambda: "Second?" in office.alerts()[-1]["message"])
    assert len(office.alerts()) == 2


def test_a_stuck_channel_does_not_keep_the_daemon_and_gets_its_alert_again(office):
    stop_during_an_alert(office, 'while [ -d "$0" ] && [ ! -e "$0/go" ]; do sleep 0.05; done')
    until(lambda: not alive(int((office.root / "channel.pid").read_text())))
    (office.root / "go").touch()
    office.start()
    until(lambda: len(office.alerts()) == 2)
    assert office.alerts()[0] == office.alerts()[1]


@pytest.fixture
def untrusted_server(tmp_path):
    """Its address. It has a certificate that nobody signed."""
    pem = tmp_path / "server.pem"
    make = "openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=localhost -out - -keyout -"
    pem.write_bytes(subprocess.run(make.split(), capture_output=True, check=True).stdout)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    with ThreadingHTTPServer(("127.0.0.1", 0), BaseHTTPRequestHandler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.skipif(not shutil.which("openssl") and not os.environ.get("CI"), reason="needs openssl")
def test_a_tls_failure_is_named_and_its_url_is_not(office, untrusted_server):
    office.config["alerts"] = {
        "urls": [f"jsons://{untrusted_server}/s3cret"],
        "heartbeat_url": f"https://{untrusted_server}/s3cret",
    }
    office.save()
    failed = [check for check in office.json("doctor", code=1)["checks"] if check["result"] == "failed"]
    assert [check["check"] for check in failed] == ["alert URL 1", "heartbeat"]
    assert all("certificate is not trusted" in check["message"] for check in failed)
    assert "s3cret" not in str(failed)
