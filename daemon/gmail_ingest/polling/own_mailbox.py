"""An instance belongs to one mailbox. In another, the same label ids would name somebody else's mail."""

from collections.abc import Sequence

from gmail_ingest.base.wording import printable
from gmail_ingest.settings.model import Settings
from gmail_ingest.settings.state_folder import StateFolder
from gmail_labels.errors import NeedsOperator


class WrongMailbox(NeedsOperator):
    pass


def require_own_mailbox(settings: Settings, address: str, in_database: Sequence[str] = ()) -> None:
    """A database in the state folder speaks for it after a restore. One at DATABASE_URL may serve many instances."""
    remembered = StateFolder(settings).recall("mailbox")
    own = [remembered] if remembered else [] if settings.database_url else in_database
    if own and address.lower() not in own:
        back = (
            f"set GMAIL_USER to {own[0]}"
            if settings.gmail_service_account_file
            else "run `gmail-ingest auth` as that account"
        )
        raise WrongMailbox(
            printable(
                f"The sign-in is for {address}, but this instance belongs to {own[0]}; {back} or, to change "
                f"mailbox on purpose, run `gmail-ingest mailboxes switch {address}`."
            ),
            "wrong_mailbox",
        )
