"""The Gmail stand-in inside the guest, with a mailbox that outlasts a reboot."""

import os
import pickle
import zipfile
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from pathlib import Path

from gmail_labels.standin import StandIn

_SAVED = Path("/srv/gmail.pickle")


def write_durably(path, data):
    with path.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


class GuestGmail(StandIn):
    def __init__(self):
        super().__init__(port=8500)
        self.labels = {name: self.mailbox.create_label(name) for name in ("Representatives", "Newsletters")}
        self.delivered = []
        if _SAVED.exists():
            self.accounts, earlier = pickle.loads(_SAVED.read_bytes())
            for delivery in earlier:
                self._add(*delivery)

    def save(self):
        write_durably(_SAVED, pickle.dumps((self.accounts, self.delivered)))

    def deliver(self, sender, label="Representatives", days_ago=0):
        received = datetime.now(UTC) - timedelta(days=days_ago)
        raw = (
            f"From: Pat Doe <{sender}>\nTo: {self.address}\nDate: {format_datetime(received)}\n"
            f"Message-ID: <{len(self.delivered)}@mail.example>\nSubject: Letter {len(self.delivered)}\n\n"
            "Hello.\n\nBest regards,\nPat Doe\nPress Secretary\nAcme Corporation\nOffice: (202) 555-0143\n"
        )
        self._add(raw.replace("\n", "\r\n").encode(), label, received)

    def write_takeout(self, path):
        """Everything delivered so far."""
        mbox = b""
        for message_id, (raw, label, received) in zip(self.mailbox.messages, self.delivered, strict=True):
            number = int(message_id, 16)
            head = f"From {number}@xxx {received:%a %b %d %H:%M:%S %z %Y}\r\n"
            mbox += f"{head}X-GM-THRID: {number}\r\nX-Gmail-Labels: Inbox,{label}\r\n".encode() + raw + b"\r\n"
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("Takeout/Mail/Labels.mbox", mbox)

    def fetched(self):
        """The messages downloaded since this boot."""
        return {call.message_id for call in self.calls if call.format == "raw"}

    def _add(self, raw, label, received):
        self.mailbox.add(raw, [self.labels[label]], received)
        self.delivered.append((raw, label, received))
