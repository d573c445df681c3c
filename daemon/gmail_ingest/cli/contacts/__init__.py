"""`contacts`"""

import click

from gmail_ingest.cli.common import settings_options
from gmail_ingest.cli.contacts import bulk, do_not_mail, editing, erase, export, hiding, importing, merging, saved_lists


@click.group(
    "contacts",
    commands=[
        *(export.export, do_not_mail.export, importing.import_files, importing.imports),
        *(saved_lists.count, saved_lists.lists, saved_lists.save_list, saved_lists.delete_list),
        *(editing.add, editing.edit, editing.tag, editing.untag, editing.history, editing.undo),
        *(merging.duplicates, merging.merge, merging.unmerge, merging.not_same),
        bulk.bulk,
        *(hiding.hide, hiding.unhide, hiding.hidden),
        erase.erase,
    ],
)
@settings_options
def command() -> None:
    """Export, import, add, correct, merge, hide or erase contacts."""
