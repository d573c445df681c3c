"""Reports of failed delivery."""

import re

from gmail_ingest.contacts.claims import Claim, Field
from gmail_ingest.contacts.identity import identity_key
from gmail_ingest.extract.body.mentions import too_many_contacts
from gmail_ingest.extract.cards import MAX_LINE_LENGTH, tidy
from gmail_ingest.extract.headers.mailboxes import is_machine
from gmail_ingest.mail.limits import MAX_CONTACTS
from gmail_ingest.mail.mime.addresses import find_addresses
from gmail_ingest.mail.mime.parts import REPORT_TYPES
from gmail_ingest.mail.mime.reader import Mail

_REPORTER = re.compile(r"(?:mailer.?daemon|post.?master|mail.?daemon|mail.?delivery\w*|microsoftexchange\w+)@")
_SUBJECT = re.compile(
    r"undeliver|delivery (?:status|fail|has failed|notification)|returned mail|failure notice|mail delivery|"
    r"mail system error|unzustellbar|non remis|no se puede entregar"
)
_ANSWER = re.compile(r"(?i)\s*(?:re|aw|fwd?|wg|tr|rv|auto\w*(?: \w+)?|out of office|r.ponse automatique) ?:")
_SMTP_REFUSAL = re.compile(r"\b55[0134]\b")
_FIELD = re.compile(r"^(final-recipient|original-recipient|action|status)[ \t]*:(.*)", re.IGNORECASE | re.MULTILINE)
_STATUS = re.compile(r"(?<![\d.])[45]\.\d{1,3}\.\d{1,3}(?!\.?\d)")
# A full mailbox, an oversized message or a spam filter says nothing against the address.
_ADDRESS_IS_SOUND = re.compile(r"4\.|5\.(?:2\.[23]|3\.4|[67]\.\d+)$")
_FOR_GOOD = re.compile(
    r"\b55[0134]\b|permanent|user unknown|unknown user|no such (?:user|address)|"
    r"does(?: not|n.t) exist|(?:n.t be|not) found",
    re.IGNORECASE,
)
_FOR_NOW = re.compile(
    r"delayed|will (?:retry|keep trying)|not yet been|quota|mailbox (?:is )?full|\bspam|blocked", re.I
)
_COPY = re.compile(
    r"\n\W*(?:original message|below this line|this is a copy|received:|return-path:|from:)", re.IGNORECASE
)


def is_delivery_report(mail: Mail) -> bool:
    """A mail server wrote it. A subject alone shows nothing, for people and shops write "Undeliverable" too."""
    headers = mail.headers
    if _REPORTER.match(mail.sender.email):
        return True
    has_no_return = headers.raw("return-path").strip() == b"<>"
    is_automatic = has_no_return or headers.get("auto-submitted").lower().startswith("auto-")
    if mail.root.content_type == "multipart/report":
        is_receipt = mail.root.parameters.get("report-type", "").lower() == "disposition-notification"
        return not is_receipt and (is_automatic or "return-path" not in headers or is_machine(mail.sender.email))
    if "x-failed-recipients" in headers:
        return is_automatic or is_machine(mail.sender.email)
    if not _SUBJECT.search(mail.subject.lower()) or _ANSWER.match(mail.subject):
        return False
    notice = mail.text[:5000]
    return is_automatic and bool(
        _SMTP_REFUSAL.search(notice) or _STATUS.search(notice) or (has_no_return and _FOR_GOOD.search(notice))
    )


def bounce_claims(mail: Mail) -> dict[str, list[Claim]]:
    reports = mail.parts(*REPORT_TYPES)
    failures = _from_reports([part.text for part in reports]) if reports else _from_text(mail)
    rule = "delivery_status" if reports else "delivery_notice"
    if len(failures) > MAX_CONTACTS:
        raise too_many_contacts()
    return {
        identity_key(email): [Claim(Field.BOUNCED, status, place="bounce", line=line, rule=rule)]
        for email, status in failures.items()
        if not _ADDRESS_IS_SOUND.match(status) and not is_machine(email)
        for line in [tidy(f"{email}: {status}: {mail.subject}")[:MAX_LINE_LENGTH]]
    }


def _from_reports(reports: list[str]) -> dict[str, str]:
    failures = {}
    for group in "\n\n".join(reports).replace("\r", "").split("\n\n"):
        fields = {name.lower(): value.strip() for name, value in _FIELD.findall(group)}
        if fields.get("action", "").lower().startswith("failed"):
            status = _STATUS.search(fields.get("status", ""))
            recipients = f"{fields.get('original-recipient', '')} {fields.get('final-recipient', '')}"
            if found := next(find_addresses(recipients), None):
                failures[found.email] = status[0] if status else "failed"
    return failures


def _from_text(mail: Mail) -> dict[str, str]:
    is_complaint = mail.root.parameters.get("report-type", "").lower() == "feedback-report"
    # A postmaster may be a person, who writes of other things.
    is_handwritten = mail.sender.email.startswith("post") and mail.headers.raw("return-path").strip() not in (
        b"",
        b"<>",
    )
    if is_complaint or (is_handwritten and not _SUBJECT.search(mail.subject.lower())):
        return {}
    notice = _COPY.split(mail.text[:5000], 1)[0]
    status = _STATUS.search(notice)
    if _FOR_NOW.search(notice) or not (status or _FOR_GOOD.search(notice)):
        return {}
    ours = {found.email for found in find_addresses(mail.headers.get("to"))}
    named = [found.email for found in find_addresses(mail.headers.get("x-failed-recipients"))]
    # Later addresses in a notice are often the help desk's.
    others = (found.email for found in find_addresses(notice) if found.email not in ours)
    named = named or [email for email in others if not is_machine(email)][:1]
    return dict.fromkeys(named, status[0] if status else "failed")
