"""Why a message gave what it did, as text for `extract --explain`."""

from collections.abc import Iterator, Mapping, Sequence

from gmail_ingest.contacts.claims import Claim, Field, Strength
from gmail_ingest.extract.cards import tidy
from gmail_ingest.extract.fields.cues import WEIGHTS, Decision, Score


def explain(claims: Mapping[str, Sequence[Claim]], decisions: Sequence[Decision]) -> Iterator[str]:
    if not claims:
        yield "  No contact."
    for address, said in claims.items():
        yield f"  {tidy(address)}"
        yield from (line for claim in said for line in _claim_lines(claim))
    for decision in decisions:
        yield f"  Candidates for the {tidy(decision.about)}"
        yield from (_candidate_line(candidate, candidate in decision.chosen) for candidate in decision.candidates)


def _claim_lines(claim: Claim) -> Iterator[str]:
    value = (
        claim.value + (f" x{claim.extension}" if claim.extension else "") + (f" ({claim.label})" if claim.label else "")
    )
    yield f"    {claim.field:<13} {value}  [{claim.rule}, {claim.place}, {Strength(claim.strength).name.lower()}]"
    if claim.field != Field.KIND and claim.line not in ("", claim.value):
        yield f"    {'':<13} from: {claim.line}"


def _candidate_line(candidate: Score, is_chosen: bool) -> str:
    weights = WEIGHTS[candidate.role]
    cues = ", ".join(f"{cue} {weights[cue]:+}" for cue in candidate.cues) or "no cue"
    total = f"{candidate.total:>3} (needs {weights['needs']})"
    return f'  {"*" if is_chosen else " "} {candidate.role:<13}{total}  "{tidy(candidate.text)[:80]}": {cues}'
