"""The state folder: private files that the daemon and the commands share."""

import errno
import os
import secrets

from gmail_ingest.base.errors import NO_ROOM, Failure, Misconfigured, disk_is_full
from gmail_ingest.base.private_file import replacing_privately
from gmail_ingest.settings.model import Settings


class StateFolder:
    def __init__(self, settings: Settings) -> None:
        self.path = settings.state_path
        self.cluster = self.path / "postgres"
        self.admin_token_file = self.path / "admin-token"
        self._configured_token = settings.admin_token

    def create(self) -> None:
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            status = self.path.stat()
            if os.geteuid() == 0 and status.st_uid != 0 and self.cluster.exists():
                raise Misconfigured(
                    f"The state folder {self.path} belongs to another account, which could not use what root "
                    "wrote there; run this as its owner, or with --instance."
                )
            # A folder that holds other folders, such as a home, is not ours to close.
            ours_alone = not any(entry.is_dir() and entry != self.cluster for entry in self.path.iterdir())
            if status.st_mode & 0o077 and status.st_uid == os.geteuid() and ours_alone:
                self.path.chmod(0o700)
            if not os.access(self.path, os.W_OK):
                raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        except OSError as error:
            if error.errno in NO_ROOM:  # No mistake in the settings, so systemd tries again.
                raise Failure(disk_is_full(self.path)) from None
            raise Misconfigured(
                f"Cannot write to the state folder {self.path} ({error.strerror}); "
                "set STATE_DIRECTORY to a folder that this user may write to."
            ) from None

    def admin_token(self) -> str | None:
        return self._configured_token or self.recall(self.admin_token_file.name)

    def ensure_admin_token(self) -> str:
        if not (token := self.admin_token()):
            self.remember(self.admin_token_file.name, token := secrets.token_urlsafe(32))
        return token

    def recall(self, name: str) -> str | None:
        try:
            return (self.path / name).read_text(encoding="utf-8").strip() or None
        except FileNotFoundError:
            return None

    def remember(self, name: str, text: str) -> None:
        """Atomic, and readable by the owner alone."""
        if self.recall(name) == text:
            return
        with replacing_privately(self.path / name) as file:
            file.write(f"{text}\n".encode())
