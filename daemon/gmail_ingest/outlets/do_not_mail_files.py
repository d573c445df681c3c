"""The addresses that must not be mailed, as a file for a mailing tool's suppression list."""

from collections.abc import Callable
from typing import NamedTuple

from gmail_ingest.outlets.formats.csv_text import csv_text, guarded_for_excel
from gmail_ingest.store.overview.do_not_mail import BarredAddress

_COLUMNS = ("email", "name", "reason", "date", "detail", "evidence", "by", "contact_id")


class SuppressionFormat(NamedTuple):
    media_type: str
    extension: str
    opening: str
    render: Callable[[list[BarredAddress]], str]


def _row(barred: BarredAddress) -> list[str]:
    day = barred.at and barred.at.date()
    cells = (
        barred.email,
        barred.name,
        barred.reason,
        day,
        barred.detail,
        barred.line,
        barred.author,
        barred.contact_id,
    )
    return [str(cell or "") for cell in cells]


def _csv(separator: str) -> SuppressionFormat:
    def render(batch: list[BarredAddress]) -> str:
        return csv_text([guarded_for_excel(_row(barred), separator) for barred in batch], separator)

    return SuppressionFormat("text/csv", "csv", "\ufeff" + csv_text([_COLUMNS], separator), render)


SUPPRESSION_FORMATS = {
    "csv": _csv(","),
    "csv-semicolon": _csv(";"),
    "txt": SuppressionFormat("text/plain", "txt", "", lambda batch: "".join(f"{barred.email}\n" for barred in batch)),
}
