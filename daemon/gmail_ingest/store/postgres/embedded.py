"""The private PostgreSQL cluster in the state folder, shared by the daemon and the commands.

Three flocks coordinate them, because a flock outlives neither kill -9 nor a reboot:
`start.lock` admits one starter or stopper, each user shares `users.lock` so that the last one out stops the server,
and the server's processes inherit a lock on the cluster's folder, which is free only when all of them are gone.
"""

import errno
import fcntl
import os
import pwd
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from gmail_ingest.base.errors import DatabaseAway, Misconfigured, disk_is_full

USER = "gmail_ingest"
DATABASE = "postgres"
PORT = 5432  # It only names the socket.
OLDEST_VERSION = 14  # for idle_session_timeout

_INSTALL_PATTERNS = ("usr/lib/postgresql/*/bin", "usr/pgsql-*/bin", "opt/homebrew/opt/postgresql*/bin")
_START_SECONDS = 300  # Recovery after a crash can be slow.
_STOP_SECONDS = 2.5  # It finishes by itself if it needs longer.
_CONFIGURATION = """
listen_addresses = ''
fsync = on
max_connections = 40
# An error's text can quote mail.
log_min_messages = fatal
log_min_error_statement = panic
"""


class EmbeddedServer:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._data = folder / "data"
        self._log = folder / "server.log"
        self._handle: int | None = None
        self._membership: IO[str] | None = None

    @property
    def exists(self) -> bool:
        return (self._data / "PG_VERSION").exists()

    @property
    def socket_folder(self) -> str:
        assert self._handle is not None, "ensure_running comes first"
        return self._reachable(self._handle)

    def ensure_running(self) -> None:
        """Creates and starts the cluster where needed, and counts this process among its users."""
        with self._one_at_a_time():
            if self._membership is None:
                self.folder.mkdir(mode=0o700, exist_ok=True)
                self._handle = os.open(self.folder, os.O_RDONLY)
                self._membership = (self.folder.parent / "users.lock").open("a")
                fcntl.flock(self._membership, fcntl.LOCK_SH)
            # One that is running may be on its way out.
            if not self._becomes_ready():
                with self._unused_folder() as handle:
                    if handle is not None:
                        self._start(handle)
                if not self._becomes_ready():
                    raise self._failure(self._log.read_text(errors="replace") if self._log.exists() else "")

    def leave(self) -> None:
        if self._membership is None or self._handle is None:
            return
        with self._one_at_a_time(), self._membership:
            if _try_lock(self._membership.fileno()) and self._running() and (status := self._status()):
                with suppress(ProcessLookupError):
                    os.kill(int(status[0]), signal.SIGINT)
                deadline = time.monotonic() + _STOP_SECONDS
                while self._running() and time.monotonic() < deadline:
                    time.sleep(0.005)
        os.close(self._handle)
        self._membership = self._handle = None

    def _start(self, handle: int) -> None:
        if not self.exists:
            self._initialise(handle)
        programs = server_programs((self._data / "PG_VERSION").read_text().strip())
        # No server process is left, so these are stale, whoever has their pid now.
        for stale in (self._data / "postmaster.pid", self.folder / f".s.PGSQL.{PORT}.lock"):
            stale.unlink(missing_ok=True)
        self._log.unlink(missing_ok=True)
        here = self._reachable(handle)
        options = f'-k "{here}" -p {PORT}'
        self._run(
            handle, programs / "pg_ctl", "start", "-W", "-D", f"{here}/data", "-l", f"{here}/server.log", "-o", options
        )

    def _initialise(self, handle: int) -> None:
        programs = server_programs()
        if os.geteuid() == 0:
            account = _unprivileged_account()
            os.chown(self.folder, account.pw_uid, account.pw_gid)
        # Built beside its place and renamed, so that an interrupted first start leaves no half cluster.
        draft = self.folder / "new"
        shutil.rmtree(draft, ignore_errors=True)
        options = ("--auth=trust", "--encoding=UTF8", "--locale=C", f"--username={USER}")
        self._run(handle, programs / "initdb", *options, "-D", f"{self._reachable(handle)}/new")
        with (draft / "postgresql.conf").open("a") as configuration:
            configuration.write(_CONFIGURATION)
            configuration.flush()
            os.fsync(configuration.fileno())
        draft.rename(self._data)
        os.fsync(handle)

    def _run(self, handle: int, program: Path, *arguments: str) -> None:
        owner = self.folder.stat()
        account: dict[str, Any] = (
            {"user": owner.st_uid, "group": owner.st_gid, "extra_groups": []} if os.geteuid() == 0 else {}
        )
        done = subprocess.run(
            [program, *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            cwd="/",
            env={"PATH": os.defpath, "LC_ALL": "C"},
            pass_fds=[handle],
            start_new_session=True,
            **account,
        )
        if done.returncode:
            raise self._failure(done.stderr)

    def _becomes_ready(self) -> bool:
        deadline = time.monotonic() + _START_SECONDS
        while self._running() and time.monotonic() < deadline:
            if self._status()[7:8] == ["ready"]:
                return True
            time.sleep(0.01)
        return False

    def _failure(self, output: str) -> DatabaseAway:
        # On a full disk it may have no log to say so.
        if os.strerror(errno.ENOSPC) in output or shutil.disk_usage(self.folder).free < 1_000_000:
            return DatabaseAway(disk_is_full(self.folder))
        cause = " ".join(output.strip().splitlines()[-2:]) or "it gave no reason"
        return DatabaseAway(
            f"The embedded PostgreSQL in {self.folder} did not start ({cause}); check the disk's free space."
        )

    def _status(self) -> list[str]:
        try:
            return [line.strip() for line in (self._data / "postmaster.pid").read_text().splitlines()]
        except FileNotFoundError:
            return []

    def _running(self) -> bool:
        with self._unused_folder() as handle:
            return handle is None

    def _reachable(self, handle: int) -> str:
        """The folder by way of an open handle: short enough for a socket, and open to the server's account
        though the state folder above it stays closed to all but root."""
        return f"/proc/self/fd/{handle}" if Path("/proc/self/fd").is_dir() else str(self.folder)

    @contextmanager
    def _unused_folder(self) -> Iterator[int | None]:
        handle = os.open(self.folder, os.O_RDONLY)
        try:
            yield handle if _try_lock(handle) else None
        finally:
            os.close(handle)

    @contextmanager
    def _one_at_a_time(self) -> Iterator[None]:
        with (self.folder.parent / "start.lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield


def server_programs(version: str | None = None) -> Path:
    """The folder of that major version's server programs, or of the newest."""
    folders = [folder for pattern in _INSTALL_PATTERNS for folder in Path("/").glob(pattern)]
    if on_path := shutil.which("initdb"):
        folders.append(Path(on_path).resolve().parent)
    installed = {_major_version(folder): folder for folder in folders if (folder / "initdb").exists()}
    if version is None:
        if max(installed, default=0) < OLDEST_VERSION:
            raise Misconfigured(
                f"The embedded database needs PostgreSQL {OLDEST_VERSION} or newer; "
                "install it (sudo apt-get install postgresql) or set DATABASE_URL."
            )
        return installed[max(installed)]
    if not version.isdigit() or int(version) not in installed:
        raise Misconfigured(
            f"The embedded database was made by PostgreSQL {version}, which is not installed; install "
            f"postgresql-{version} to open it, and to change version use `gmail-ingest backup` and then "
            "`gmail-ingest restore` with a new state folder."
        )
    return installed[int(version)]


def _major_version(folder: Path) -> int:
    if folder.parent.name.isdigit():
        return int(folder.parent.name)
    printed = subprocess.run([folder / "initdb", "--version"], capture_output=True, text=True, check=True).stdout
    return int(printed.split()[2].partition(".")[0])


def _unprivileged_account() -> pwd.struct_passwd:
    try:
        return pwd.getpwnam("postgres")
    except KeyError:
        return pwd.getpwnam("nobody")


def _try_lock(handle: int) -> bool:
    try:
        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
