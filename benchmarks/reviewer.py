"""A reviewer who never errs, because they have the labels, and who works through the API alone."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import httpx

Json = dict[str, Any]


@dataclass
class Reviewer:
    api: httpx.Client
    bug_of: dict[int, str | None]
    """By report. None is for a report that nobody judged."""
    findings: dict[str, int] = field(default_factory=dict)
    """The finding of each bug that has been accepted so far."""
    counts: Counter[str] = field(default_factory=Counter)

    def settle(self, stack: Json) -> None:
        """One screen and one verdict, for the stack's commonest bug and the nearby reports of that bug."""
        members, nearby = stack["reports"], stack["nearby"]
        judged = Counter(filter(None, map(self.bug_of.get, members)))
        if not judged:
            # The labels cannot say which of these repeat each other, so the stack is taken as it stands.
            self.counts.update(unjudged_screens=1, unjudged_rows=len(members) + len(nearby))
            self._decide(stack, members, state="informative", reason="Not judged.")
            return
        [(bug, _)] = judged.most_common(1)
        ticked = [pk for pk in members + nearby if self.bug_of[pk] == bug]
        self.counts.update(screens=1, rows=len(members) + len(nearby))
        if into := self.findings.get(bug):
            self.counts.update(repeats=1, searches=into not in (stack["finding"], *stack["similar"]))
            self._decide(stack, ticked, into=into)
        else:
            self.findings[bug] = self._decide(stack, ticked, state="accepted", severity="medium")

    def _decide(self, stack: Json, ticked: list[int], into: int | None = None, **verdict: str) -> int:
        """Returns the finding that the ticked reports are now in."""
        decision = verdict | {
            "reports": ticked,
            "apart": [pk for pk in stack["reports"] if pk not in ticked],
            "into": into,
            "unlike": [stack["finding"]] if stack["finding"] not in {None, into} else [],
            "versions": stack["versions"],
        }
        answer = self.api.post("stacks/decide/", json=decision)
        if not answer.is_success:
            raise SystemExit(f"{decision} was answered with {answer.status_code}: {answer.text}")
        return answer.json()["id"]
