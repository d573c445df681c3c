"""What `make vm-check` does inside the guest: one function for each boot. It runs on the system's own Python."""

import json
import os
import re
import shutil
import signal
import ssl
import stat
import subprocess
import sys
import time
import zipfile
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from pathlib import Path

from tests.vm.gmail import GuestGmail, write_durably
from tests.vm.manual import HOME, blocks, follow, run, say, sign_in

UNIT = "gmail-ingest@press"
BACKUP_UNIT = "gmail-ingest-backup@press"
SETTINGS = Path("/etc/gmail-ingest/press.env")
STATE = Path("/var/lib/gmail-ingest-press")
BACKUPS = Path("/var/backups/gmail-ingest")
BOOTS = Path("/srv/boots")
PATIENCE_SECONDS = 900  # The CPU is emulated, and the host may be busy.


def install(gmail):
    for number in range(30):
        gmail.deliver(f"pat{number}@acme.example", "Representatives" if number % 3 else "Newsletters", days_ago=400)
    gmail.deliver("colleague@team.example", days_ago=400)
    gmail.write_takeout(HOME / "takeout-001.zip")
    gmail.write_client_secret(HOME / "client_secret_1.json")

    follow("2. Install", REPOSITORY_URL="/srv/repository")
    use_stand_in(gmail)
    sign_in()
    follow("4. Choose the settings", typed=filled_in(SETTINGS.read_text(), blocks("4. Choose the settings", "ini")))
    follow("5. Import old mail")
    follow("6. Start")
    ingests(gmail, "first@acme.example")
    wait_for("nothing waits", lambda: all(feed["waiting"] == 0 for feed in api("/api/ingestion/feeds")["feeds"]))
    assert len(gmail.fetched()) < 30, "imported mail was fetched again"
    assert len(contacts()) == 31 and "colleague@team.example" not in contacts()

    follow("7. Turn on backups")
    (backup,) = (BACKUPS / "press").iterdir()
    assert [stat.S_IMODE(path.stat().st_mode) for path in (BACKUPS, backup.parent, backup)] == [0o700, 0o700, 0o600]
    serves_https(token=follow("8. Open the console").strip())
    follow("Operate")
    assert "first@acme.example" in (HOME / "contacts.csv").read_text()

    is_restarted_after(signal.SIGKILL)
    ingests(gmail, "after.kill@acme.example")
    is_restarted_after(signal.SIGSTOP)
    assert "Watchdog timeout" in journal()
    ingests(gmail, "after.watchdog@acme.example")

    for day in range(1, 8):
        (backup.parent / f"2020-01-0{day}T041500Z.backup").hardlink_to(backup)
    two_days_ago = time.time() - 2 * 86_400  # as if the machine had been off at the backup's hour
    os.utime(f"/var/lib/systemd/timers/stamp-{BACKUP_UNIT}.timer", (two_days_ago, two_days_ago))
    set_title("first@acme.example", "Set before the reboot")
    gmail.deliver("during.reboot@acme.example")
    gmail.save()
    say("Rebooting")
    os.execvp("systemctl", ["systemctl", "reboot"])  # As a child it could be stopped first, and look like a failure.


def after_reboot(gmail):
    assert "daemon_stopped" in journal("--boot=-1")
    wait_for("mail from before the reboot is a contact", lambda: "during.reboot@acme.example" in contacts())
    assert len(gmail.fetched()) <= 1 and show(UNIT, "NRestarts") == "0"

    wait_for("the timer has made the missed backup", lambda: show(BACKUP_UNIT, "ExecMainExitTimestamp"))
    assert show(BACKUP_UNIT, "Result") == "success"
    backups = sorted(path.name for path in (BACKUPS / "press").iterdir())
    assert len(backups) == 7 and backups[0].startswith("2020-01-03"), backups

    ingests(gmail, "after.backup@acme.example")
    set_title("first@acme.example", "Set after the backup")
    follow("Backups", **{"TIME.backup": backups[-1]})
    wait_for("mail since the backup is fetched again", lambda: "after.backup@acme.example" in contacts())
    assert contacts()["first@acme.example"]["title"] == "Set before the reboot"
    assert len(contacts()) == len(gmail.delivered) - 1  # all but the colleague

    run(f"sudo systemctl stop {UNIT}")
    assert show(UNIT, "Result") == "success" and not (STATE / "postgres/data/postmaster.pid").exists()
    run(f"sudo systemctl start {BACKUP_UNIT}")  # which must now start PostgreSQL in its own sandbox
    follow("Remove")
    assert not STATE.exists() and show(f"{BACKUP_UNIT}.timer", "ActiveState") == "inactive"


def upgrade(gmail):
    """The last release is installed already."""
    for number in range(5):
        gmail.deliver(f"pat{number}@acme.example", "Representatives" if number else "Newsletters")
    shutil.chown(gmail.write_client_secret(SETTINGS.with_name("client_secret.json")), "gmail-ingest")
    SETTINGS.write_text(filled_in(SETTINGS.read_text(), "REP_LABEL_ID=Label_1\nNEWSLETTER_LABEL_ID=Label_2"))
    use_stand_in(gmail)
    sign_in()
    follow("6. Start")
    wait_for("the last release has stored the mail", lambda: len(contacts()) == 5)
    set_title("pat1@acme.example", "Set in the last release")
    before, settings, old_format = contacts(), SETTINGS.read_text(), stored_format("/opt/gmail-ingest")
    format_changes = stored_format("/srv/check/daemon") != old_format
    safeguard = BACKUPS / "press.before-upgrade.backup"

    if format_changes:
        say("An upgrade whose backup fails must leave the daemon running")
        process = show(UNIT, "MainPID")
        safeguard.mkdir(parents=True)
        *preparations, installer = blocks("Upgrade").splitlines()
        run(" && ".join(preparations))
        assert "Nothing was upgraded" in run(f"{installer} 2>&1", status=2)
        assert show(UNIT, "MainPID") == process and stored_format("/opt/gmail-ingest") == old_format
        safeguard.rmdir()

    follow("Upgrade")
    assert show(UNIT, "ActiveState") == "active" and SETTINGS.read_text() == settings
    assert backup_format(safeguard) == old_format if format_changes else not safeguard.exists()
    kept = ("id", "name", "title", "organization", "phones", "firstSeen")
    after = contacts()
    assert {email: [after[email][key] for key in kept] for email in after} == {
        email: [before[email][key] for key in kept] for email in before
    }
    gmail.calls.clear()
    ingests(gmail, "after.upgrade@acme.example")
    assert len(gmail.fetched()) == 1
    follow("7. Turn on backups")
    assert backup_format(next((BACKUPS / "press").iterdir())) == stored_format("/srv/check/daemon")

    gmail.deliver("during.power.cut@acme.example")
    gmail.save()
    os.sync()
    set_title("pat2@acme.example", "Set just before the power cut")
    say("Cutting the power")
    Path("/proc/sysrq-trigger").write_text("b")


def after_power_cut(gmail):
    wait_for("all mail is stored", lambda: len(contacts()) == len(gmail.delivered))
    assert contacts()["pat1@acme.example"]["title"] == "Set in the last release"
    assert contacts()["pat2@acme.example"]["title"] == "Set just before the power cut"
    run("sudo gmail-ingest --instance press doctor")


def use_stand_in(gmail):
    with SETTINGS.open("a") as settings:
        settings.write(f"GMAIL_API_URL={gmail.api_url}\nGMAIL_TOKEN_URL={gmail.token_url}\n")


def filled_in(settings, lines):
    for line in lines.splitlines():
        settings, found = re.subn(rf"(?m)^{line.partition('=')[0]}=.*", line, settings)
        assert found == 1, f"the installer's settings file has no place for {line}"
    return settings


def serves_https(token):
    own_authority = "admin off\n\tlocal_certs\n\tskip_install_trust"
    follow("HTTPS", typed=blocks("HTTPS", "caddyfile").replace("admin off", own_authority))
    root = Path("/var/lib/caddy/.local/share/caddy/pki/authorities/local/root.crt")

    def ask(*request):
        trust = ssl.create_default_context(cafile=root)
        with closing(HTTPSConnection("contacts.team.example", context=trust, timeout=120)) as connection:
            connection.request(*request)
            return connection.getresponse()

    wait_for("HTTPS answers", lambda: ask("GET", "/healthz").status == 200)
    assert ask("GET", "/api/contacts").status == 401
    assert ask("GET", "/api/contacts", None, {"Authorization": f"Bearer {token}"}).status == 200
    assert "Secure" in ask("POST", "/sign-in", f"token={token}").headers["Set-Cookie"]


def is_restarted_after(number):
    process = show(UNIT, "MainPID")
    assert process != "0"
    say(f"Sending {number.name}")
    os.kill(int(process), number)
    wait_for("it runs again", lambda: show(UNIT, "MainPID") != process and show(UNIT, "ActiveState") == "active")


def ingests(gmail, sender):
    gmail.deliver(sender)
    wait_for(f"{sender} is a contact", lambda: sender in contacts())


def api(path, method="GET", body=None):
    headers = {"Authorization": f"Bearer {(STATE / 'admin-token').read_text().strip()}"}
    with closing(HTTPConnection("127.0.0.1:8425", timeout=120)) as connection:
        connection.request(method, path, body and json.dumps(body), headers)
        if (response := connection.getresponse()).status != 200:
            raise HTTPException(f"{path}: {response.status} {response.read()}")
        return json.load(response)


def contacts():
    return {contact["email"]: contact for contact in api("/api/contacts?limit=100")["items"]}


def set_title(email, title):
    api(f"/api/contacts/{contacts()[email]['id']}", "PATCH", {"title": title})


def stored_format(folder):
    return max(int(path.name[:4]) for path in Path(folder).glob("**/gmail_ingest/**/migrations/*.sql"))


def backup_format(file):
    with zipfile.ZipFile(file) as archive:
        return json.loads(archive.read("gmail-ingest-backup.json"))["schema"]


def show(unit, name):
    return subprocess.check_output(["systemctl", "show", "--value", "--property", name, unit], text=True).strip()


def journal(*options):
    units = (f"--unit={unit}" for unit in (UNIT, BACKUP_UNIT, "caddy"))
    return subprocess.check_output(["journalctl", *units, *options], text=True)


def wait_for(what, condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with suppress(OSError, HTTPException):
            if condition():
                break
        time.sleep(3)
    else:
        assert condition(), f"waited in vain until {what}"
    say(f"ok: {what}")


def main(scenario):
    boots = {"install": [install, after_reboot], "upgrade": [upgrade, after_power_cut]}[scenario]
    boot = int(BOOTS.read_text()) if BOOTS.exists() else 0
    write_durably(BOOTS, b"%d" % (boot + 1))
    say(f"# {boots[boot].__name__}")
    try:
        with GuestGmail() as gmail:
            boots[boot](gmail)
        if boots[boot] is boots[-1]:
            assert "Traceback" not in journal()
            print(f"PASSED {scenario}")
            os.execvp("systemctl", ["systemctl", "poweroff"])
    except Exception:
        print(journal("--lines=80"))
        raise


if __name__ == "__main__":
    main(sys.argv[1])
