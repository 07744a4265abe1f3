"""What `dedup` prints for a person."""

import sys
import textwrap
from collections.abc import Mapping, Sequence

from triage.dedup.evidence import Item, compare
from triage.dedup.stacking import Stack
from triage.dedup.stream import Stream
from triage.dedup.types import Candidate, Document, Outcome

WORTH_A_LOOK = 0.3
_WIDTH = 110
_FACTS = 5
_NEARBY = 3


def print_groups(stream: Stream, documents: Mapping[str, Document], outcomes: Mapping[str, Outcome]) -> None:
    order = {name: number for number, name in enumerate(documents)}
    groups = [sorted(members, key=order.__getitem__) for members in stream.groups.values()]
    repeated = sorted((members for members in groups if len(members) > 1), key=len, reverse=True)
    for number, (first, *others) in enumerate(repeated, 1):
        _say(f"Group {number}: {len(others) + 1} reports")
        _say(f"  {_named(documents[first])}")
        for name in others:
            _say(f"  {_named(documents[name])}")
            sure = outcomes[name].sure
            if sure and stream.is_automatic(name):
                _explain(documents[name], documents[sure.member], sure)
            else:
                _say("      placed here by a decision in the file")
        _say("")

    best = [(members[0], outcomes[members[0]].candidates[:1]) for members in groups]
    doubts = [
        (name, c)
        for name, top in best
        for c in top
        if c.probability >= WORTH_A_LOOK and c.member not in stream.group_with(name)
    ]
    if doubts:
        _say("Possible duplicates, left for a person to decide")
        for name, candidate in sorted(doubts, key=lambda doubt: -doubt[1].probability):
            _say(f"  {_named(documents[name])}")
            _say(f"    ? {_named(documents[candidate.member])}")
            _explain(documents[name], documents[candidate.member], candidate)
        _say("")
    _say(
        f"Reports: {len(documents):,}. Findings: {len(groups):,}. "
        f"Duplicates grouped: {len(documents) - len(groups):,}. Possible duplicates: {len(doubts):,}."
    )


def print_stacks(stacks: Sequence[Stack], documents: Mapping[str, Document]) -> None:
    several = [stack for stack in stacks if len(stack.reports) > 1]
    for number, stack in enumerate(several, 1):
        _say(f"Stack {number}: {len(stack.reports)} reports, the most typical first")
        for name in stack.reports:
            _say(f"  {min(stack.fit[name], 0.99):>4.0%} {_named(documents[name])}")
        _say_nearby(stack, documents)
        _say("")
    alone = stacks[len(several) :]
    if alone:
        _say("Reports that stand alone")
        for stack in alone:
            _say(f"  {_named(documents[stack.reports[0]])}")
            _say_nearby(stack, documents)
        _say("")
    _say(
        f"Reports: {len(documents):,}. Stacks: {len(stacks):,}, of which {len(alone):,} hold one report. "
        f"Reports stacked under another: {len(documents) - len(stacks):,}."
    )


def _say_nearby(stack: Stack, documents: Mapping[str, Document]) -> None:
    for name in stack.nearby[:_NEARBY]:
        _say(f"       nearby: {_named(documents[name])}")


def _explain(document: Document, other: Document, candidate: Candidate) -> None:
    evidence = compare(document, other)
    statements = ", ".join([*candidate.evidence["reasons"], *candidate.evidence["cautions"]]).lower()
    _say(f"      {min(candidate.probability, 0.99):.0%} likely a duplicate of {other.id}: {statements}")
    for heading, items in (
        ("shared", evidence.shared),
        ("only here", evidence.only_a),
        (f"only in {other.id}", evidence.only_b),
    ):
        if items:
            _say(f"      {heading}: {'; '.join(map(_fact, items[:_FACTS]))}")


def _fact(item: Item) -> str:
    return (
        f'"{textwrap.shorten(item.value, 50, placeholder="...")}"'
        if item.kind == "phrase"
        else f"{item.kind} {item.value}"
    )


def _named(document: Document) -> str:
    return f"[{document.id}] {document.title[:_WIDTH]}" + (
        f" ({document.reporter})" if document.reporter else ""
    )


def _say(line: str) -> None:
    """Control characters in a report would otherwise be obeyed by the terminal."""
    shown = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line[: 3 * _WIDTH])
    encoding = sys.stdout.encoding or "utf-8"
    print(shown.encode(encoding, "backslashreplace").decode(encoding))
