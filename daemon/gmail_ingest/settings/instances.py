"""The instances of the systemd template unit, so that a command can act as one of them."""

import os
import pwd
from pathlib import Path

from gmail_ingest.base.errors import Misconfigured
from gmail_ingest.settings.loading import load_settings
from gmail_ingest.settings.model import Settings

# These follow systemd/gmail-ingest@.service.
SETTINGS_FOLDER = Path("/etc/gmail-ingest")
STATE_PARENT = Path("/var/lib")
ACCOUNT = "gmail-ingest"


def installed_instances() -> list[str]:
    return sorted(path.stem for path in SETTINGS_FOLDER.glob("*.env"))


def enter_instance(name: str) -> Settings:
    """Takes on the instance's settings, state folder and account. The caller's environment plays no part."""
    if name not in (installed := installed_instances()):
        known = f"choose one of: {', '.join(installed)}" if installed else f"{SETTINGS_FOLDER} shows none to this user"
        raise Misconfigured(f"There is no instance named {name!r}; {known}.")
    try:
        account = pwd.getpwnam(ACCOUNT)
    except KeyError:
        raise Misconfigured(f"The account {ACCOUNT} is missing; install the unit as docs/deploy.md shows.") from None
    if os.geteuid() not in (0, account.pw_uid):
        raise Misconfigured(f"The instance {name} belongs to the account {ACCOUNT}; run this command with sudo.")
    settings = load_settings({}, SETTINGS_FOLDER / f"{name}.env")
    state = settings.state_directory or STATE_PARENT / f"gmail-ingest-{name}"
    if os.geteuid() == 0:
        if not state.exists():  # `auth` comes before the first start, when systemd would make it.
            state.mkdir(mode=0o700, parents=True)
            os.chown(state, account.pw_uid, account.pw_gid)
        os.initgroups(ACCOUNT, account.pw_gid)
        os.setgid(account.pw_gid)
        os.setuid(account.pw_uid)
        os.environ["HOME"] = str(state)  # Root's would be searched for .pgpass, and refused.
    return settings.model_copy(update={"state_directory": state})
