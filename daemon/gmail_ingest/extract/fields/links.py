"""Websites and social profiles in a signature or footer."""

import re
from collections.abc import Iterator, Sequence

from gmail_ingest.contacts.claims import Claim, Field
from gmail_ingest.contacts.domains import (
    registered_domain,
)
from gmail_ingest.extract.headers.mailboxes import brands_of

URL = re.compile(
    r"(?<![\w@./-])(https?://)?((?:[A-Za-z0-9-]{1,63}+\.){1,6}[a-z]{2,12})(?![\w@-]|\.\w)(/[^\s<>|\"*)\]]{0,200})?"
)
_PROFILES = {
    "linkedin.com": ("linkedin", r"/(?:in|company|school)/[\w%.-]+"),
    "twitter.com": ("x", r"/@?\w{1,15}"),
    "x.com": ("x", r"/@?\w{1,15}"),
    "facebook.com": ("facebook", r"/[\w.-]{3,}"),
    "instagram.com": ("instagram", r"/[\w.]+"),
    "github.com": ("github", r"/[\w-]+"),
    "youtube.com": ("youtube", r"/(?:@|user/|c/|channel/)[\w.-]+"),
    "bsky.app": ("bluesky", r"/profile/[\w.:-]+"),
    "threads.net": ("threads", r"/@[\w.]+"),
    "threads.com": ("threads", r"/@[\w.]+"),
    "tiktok.com": ("tiktok", r"/@[\w.]+"),
    "xing.com": ("xing", r"/profile/\w+"),
}
_NOT_A_PROFILE = re.compile(r"/(?:share|sharer|intent|home|search|hashtag|login|watch|dialog)$|\.php$")
_HANDLE = re.compile(r"\b(twitter|x|instagram|github)\b ?[:-]? ?@(\w{2,30})\b(?![.@]\w)", re.IGNORECASE)
_WEBSITE_LABEL = re.compile(
    r"\b(?:web|website|w|url|homepage|home ?page|internet|www|site|site web|sitio web)\W{1,6}$", re.I
)
_NOT_A_WEBSITE = re.compile(
    r"calendly|zoom\.us|aka\.ms|goo\.gl|bit\.ly|google\.|avast|avg\.com|yahoo|msn\.|hotmail|lists?\.|safelinks|urldefense"
)


def read_links(line: str, brands: Sequence[str], *, any_site: bool) -> Iterator[Claim]:
    """With `any_site`, a home page that stands alone or after a label counts even at another domain."""
    if "@" in line:
        for network, handle in _HANDLE.findall(line):
            site = "x.com" if network.lower() in ("x", "twitter") else f"{network.lower()}.com"
            yield Claim(Field.SOCIAL, f"https://{site}/{handle}", line=line, label=_PROFILES[site][0], rule="handle")
    if "." not in line:
        return
    for link in URL.finditer(line):
        host, path = link[2].lower(), (link[3] or "").rstrip(".,;/")
        if (site := registered_domain(host)) in _PROFILES:
            network, shape = _PROFILES[site]
            path = path.partition("?")[0].rstrip("/")
            if re.fullmatch(shape, path) and not _NOT_A_PROFILE.search(path):
                yield Claim(
                    Field.SOCIAL,
                    f"https://{site.replace('twitter', 'x')}{path}",
                    line=line,
                    label=network,
                    rule="profile_link",
                )
        elif "?" not in path and len(path) < 50:
            is_own = not set(brands).isdisjoint(brands_of(host))
            is_labelled = bool(_WEBSITE_LABEL.search(line[max(link.start() - 20, 0) : link.start()]))
            is_alone = len(line) - len(link[0]) < 4
            is_home = not path or path.startswith("/~")
            is_explicit = bool(link[1]) or host.startswith("www.")
            is_set_apart = is_labelled or (is_home and (is_alone or "|" in line))
            if (is_own and (is_home or is_labelled) and (is_explicit or host == site)) or (
                any_site and is_explicit and is_set_apart and not _NOT_A_WEBSITE.search(host)
            ):
                yield Claim(Field.WEBSITE, f"{link[1] or 'https://'}{host}{path}", line=line, rule="home_page")
