"""`gmail-ingest` as users run it. Daemons are processes; commands are called in process unless asked otherwise."""

import json
import os
import subprocess
import sys
from pathlib import Path

import httpx

from tests.support.forked import Forked
from tests.support.in_process import call_main
from tests.support.waiting import wait_for

COMMAND = [sys.executable, "-m", "gmail_ingest"]


def log_events(text, name=None):
    lines = [json.loads(line) for line in text.splitlines(keepends=True) if line.startswith("{") and line[-1] == "\n"]
    return [line for line in lines if name in (None, line["event"])]


class Program:
    def __init__(self, environment, folder, *, process=False):
        self.environment = environment
        self.folder = folder
        self.process = process
        self.daemons = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for daemon in self.daemons:
            daemon.stop()

    def run(self, *arguments, status=0, stdin="", process=False, **settings):
        """`process=True` is for what only a process shows: start-up, limits, the locale, the time zone."""
        arguments, environment = list(map(str, arguments)), os.environ | self.environment | settings
        if process or self.process:
            done = subprocess.run(
                [*COMMAND, *arguments],
                env=environment,
                cwd=self.folder,
                input=stdin,
                capture_output=True,
                encoding="utf-8",
            )
        else:
            done = call_main(arguments, environment, self.folder, stdin)
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == status, done.stderr
        return done

    def contacts(self, *options, **settings):
        """The exported contacts, by address."""
        lines = self.run("contacts", "export", "--format", "jsonl", *options, **settings).stdout.splitlines()
        return {contact["email"]: contact for contact in map(json.loads, lines)}

    def start(self, *arguments, process=False, **settings):
        """Starts the daemon and waits until it listens. It is forked, unless `process=True` asks for a whole start."""
        process = process or "PYTHONPATH" in settings
        log = self.folder / f"daemon-{len(self.daemons)}.log"
        daemon = Daemon(arguments or ["run"], os.environ | self.environment | settings, log, process or self.process)
        self.daemons.append(daemon)
        daemon.wait_until_listening()
        return daemon


class Daemon:
    def __init__(self, arguments, environment, log, whole_start):
        self.environment = environment
        self.log = log
        with log.open("w") as output:
            self.process = (
                subprocess.Popen([*COMMAND, *arguments], env=environment, cwd=log.parent, stdout=output, stderr=output)
                if whole_start
                else Forked(arguments, environment, log)
            )

    def wait_until_listening(self):
        wait_for(lambda: self.events("daemon_started") or self.process.poll() is not None)
        assert self.process.poll() is None, self.log.read_text()
        self.url = self.events("daemon_started")[0]["console"]

    @property
    def token(self):
        state = Path(self.environment["STATE_DIRECTORY"])
        return self.environment.get("ADMIN_TOKEN") or (state / "admin-token").read_text().strip()

    def request(self, method, path, **options):
        headers = {"Authorization": f"Bearer {self.token}"} | options.pop("headers", {})
        options.setdefault("timeout", 30)
        return httpx.request(method, self.url + path, headers=headers, trust_env=False, verify=False, **options)

    def get(self, path, **parameters):
        return self.request("GET", path, params=parameters).raise_for_status().json()

    def post(self, path, body=None):
        return self.request("POST", path, json=body).raise_for_status().json()

    def events(self, name=None):
        return log_events(self.log.read_text(), name)

    def summaries(self, source=None):
        return [line for line in self.events("ingestion_batch_complete") if source in (None, line["source_id"])]

    def total(self, figure, source=None):
        return sum(line[figure] for line in self.summaries(source))

    def stop(self):
        self.process.terminate()
        return self.process.wait(15)
