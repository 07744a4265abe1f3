"""How often precedent offers a verdict, and how often rightly. --corpus is one folder, such as web/dev."""

import sys
import time
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import cycle, islice

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks.figures import percentile, show
from triage.common.errors import BadInput
from triage.dedup.precedent import Case, Exclusion, Precedent, Verdict, claim_of, precedent_for, same_kind
from triage.dedup.training.precedent.replay import LATE, Outcome, read_outcomes, replay

# The corpus has no program's policy. These were written before any dev stream was looked at.
POLICY = """\
Missing SPF/DKIM/DMARC records
Clickjacking on pages with no sensitive action
Missing security headers that do not lead directly to a vulnerability
Missing Secure or HttpOnly flags on cookies
Self-XSS
CSRF on login, logout or forms with no sensitive action
Software version disclosure and banner identification
Descriptive error messages, stack traces and path disclosure
Rate limiting or brute force issues on non-authentication endpoints
Username or email enumeration
Password complexity and account lockout policies
Content spoofing and text injection without the ability to modify HTML
Weak TLS/SSL cipher suites or protocol versions
Outdated libraries without a working proof of concept
CSV injection without a demonstrated vulnerability
Tabnabbing
Open redirects without further security impact
Sessions that stay valid after logout or a password change
Directory listing of public files
Autocomplete enabled on password fields
Broken links and unclaimed social media accounts
Attacks that need physical access to a user's device
Social engineering of staff or users
Output of automated scanners that was not verified"""
EXCLUSIONS = [
    Exclusion(at, line, Verdict(False, "informative")) for at, line in enumerate(POLICY.splitlines())
]
BACKLOG = 100
Answers = Iterable[tuple[Precedent, Verdict]]


def run(options: Namespace) -> None:
    try:
        programs = read_outcomes(options.corpus)
    except BadInput as error:
        sys.exit(f"{error} Name a folder such as CORPUS/web/dev.")
    totals: dict[str, Counter[str]] = {}
    listed: Counter[tuple[str, bool]] = Counter()
    for name, outcomes in programs.items():
        # Staff edit titles, so only the run that says so reads them.
        claims, verdicts = [claim_of("", each.body) for each in outcomes], [each.verdict for each in outcomes]
        runs = {
            "All, by bodies alone": replay(claims, verdicts),
            "With titles": replay([claim_of(each.title, each.body) for each in outcomes], verdicts),
            "With exclusions": replay(claims, verdicts, EXCLUSIONS),
            "Exclusions, nothing decided": replay(claims, verdicts, EXCLUSIONS, late=len(claims)),
            "TF-IDF neighbours": by_neighbours(outcomes),
            "Recent majority": by_majority(verdicts, 0.5),
            "Recent majority of over 80%": by_majority(verdicts, 0.8),
        }
        counts = {method: counted(answers) for method, answers in runs.items()}
        show_counts(name, counts["All, by bodies alone"])
        for method, found in counts.items():
            totals.setdefault(method, Counter()).update(found)
        listed.update(others_listed(claims, verdicts))
    print()
    for method, found in totals.items():
        show_counts(method, found)
    print()
    for kind in ("waiting", "listed", "sure"):
        show(
            f"Others like this: {kind}, and rejected too",
            f"{listed[kind, True]} of {listed[kind, True] + listed[kind, False]}",
        )
    show_speed([each for outcomes in programs.values() for each in outcomes])


def counted(answers: Answers) -> Counter[str]:
    counts: Counter[str] = Counter()
    for found, verdict in answers:
        counts.update(reports=1, rejected=not verdict.accepted, shown=bool(found.cases or found.exclusions))
        counts.update(warned=found.departs(verdict))
        if not (offer := found.offer):
            continue
        if offer.accepted:
            counts.update(accept=1, accept_right=verdict.accepted)
            counts.update(rated=bool(offer.severity), rated_right=bool(offer.severity) and offer == verdict)
        else:
            counts.update(
                reject=1, reject_right=not verdict.accepted, same_state=offer.state == verdict.state
            )
    return counts


def show_counts(name: str, n: Counter[str]) -> None:
    print(
        f"{name:<28} {n['reports']:>4} reports, {n['rejected']:>4} rejected, {n['shown']:>4} with precedent, "
        f"{n['warned']:>3} warned. Right: {n['reject_right']} of {n['reject']} rejections "
        f"({n['same_state']} in the same state), {n['accept_right']} of {n['accept']} acceptances, "
        f"{n['rated_right']} of {n['rated']} severities"
    )


def known_before(verdicts: list[Verdict | None]) -> Iterator[tuple[int, Verdict, dict[int, Verdict]]]:
    for at, verdict in enumerate(verdicts):
        if verdict:
            yield (
                at,
                verdict,
                {past: known for past, known in enumerate(verdicts[: max(0, at - LATE)]) if known},
            )


def offering(voters: list[Verdict], share: float) -> Precedent:
    for accepted in (True, False):
        side = Counter(each for each in voters if each.accepted == accepted)
        if side.total() > max(1, share * len(voters)):
            return Precedent([], [], side.most_common(1)[0][0])
    return Precedent([], [])


def by_majority(verdicts: list[Verdict | None], share: float) -> Answers:
    """Of the latest 30 verdicts, whatever the report says."""
    return [(offering(list(known.values())[-30:], share), own) for _, own, known in known_before(verdicts)]


def by_neighbours(outcomes: list[Outcome]) -> Answers:
    """The five nearest bodies, if they all agree."""
    vectors = TfidfVectorizer(sublinear_tf=True).fit_transform(each.body for each in outcomes)
    cosines = (vectors @ vectors.T).toarray()
    for at, own, known in known_before([each.verdict for each in outcomes]):
        nearest = [past for past in np.argsort(-cosines[at]).tolist() if past in known][:5]
        yield offering([known[past] for past in nearest], 0.99), own


def others_listed(claims: list[bytes], verdicts: list[Verdict | None]) -> Iterator[tuple[str, bool]]:
    """After each rejection, the next reports stand for the backlog. Says of each whether it was rejected."""
    rejected = {at: not verdict.accepted for at, verdict in enumerate(verdicts) if verdict}
    for at in filter(rejected.get, rejected):
        waiting = {other: claims[other] for other in range(at + 1, at + 1 + BACKLOG) if other in rejected}
        found = same_kind([claims[at]], waiting)
        yield from (("waiting", rejected[other]) for other in waiting)
        yield from (("listed", rejected[each.id]) for each in found)
        yield from (("sure", rejected[each.id]) for each in found if each.sure)


def show_speed(outcomes: list[Outcome]) -> None:
    started = time.process_time()
    claims = [claim_of(each.title, each.body) for each in outcomes]
    show(
        "CPU time to make a claim, mean",
        f"{1000 * (time.process_time() - started) / len(claims):.1f} ms",
        "2 ms",
    )
    cases = [Case(at, claim, Verdict(at % 2 == 0)) for at, claim in enumerate(islice(cycle(claims), 5_000))]
    seconds = []
    for claim in claims[:200]:
        started = time.process_time()
        precedent_for([claim], cases, EXCLUSIONS)
        seconds.append(time.process_time() - started)
    show(
        "CPU time for precedent among 5,000 cases, p95", f"{1000 * percentile(seconds, 0.95):.1f} ms", "10 ms"
    )
