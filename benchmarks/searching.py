"""A known-item trial: each query is drawn from one report, which the queue's search should then list."""

import hashlib
import random
import re
from argparse import Namespace
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path

from benchmarks.corpus import Row, stream, streams
from benchmarks.figures import show
from benchmarks.sites import installed, ways

QUERIES = 50
TRIAL = "from benchmarks.searching import trial; trial({path!r})"


def _title_words(row: Row, _: random.Random) -> list[str]:
    words = re.findall(r"\b[A-Za-z]{5,}\b", row["title"])
    return [f"{first} {second}" for first, second in pairwise(words)]


def _text_words(row: Row, _: random.Random) -> list[str]:
    return re.findall(r"\b[a-z]{5,} [a-z]{5,}\b", row["body"])


def _phrases(pattern: str) -> Callable[[Row, random.Random], list[str]]:
    return lambda row, _: [f'"{" ".join(words)}"' for words in re.findall(pattern, row["body"])]


def _runs(row: Row, chance: random.Random) -> Iterator[list[str]]:
    """Two parts of a longer identifier, never from its start."""
    for name in sorted(set(re.findall(r"\b[a-z]+(?:[A-Z][a-z]+|_[a-z]+){2,}\b", row["body"]))):
        parts = re.findall(r"[A-Z]?[a-z]+", name)
        start = chance.randrange(1, len(parts) - 1)
        yield parts[start : start + 2]


def _paths(row: Row, _: random.Random) -> list[str]:
    return re.findall(r"(?:/[\w-]+){2}/[A-Za-z]{4}(?=[A-Za-z]{2})", row["body"])


KINDS: dict[str, Callable[[Row, random.Random], list[str]]] = {
    "Two words of the title": _title_words,
    "Two words of the text": _text_words,
    "A phrase with a word in backticks": _phrases(r" (\w+) (\w+) `(\w+)` (\w+) "),
    "A phrase across punctuation or a line break": _phrases(r" (\w+) (\w+)(?:[,:;]\s+|\.?\n+)(\w+) (\w+) "),
    "Parts of an identifier, in camel case": lambda *given: [
        "".join(map(str.title, run)) for run in _runs(*given)
    ],
    "The same, in lower case": lambda *given: ["".join(run).lower() for run in _runs(*given)],
    "The same, in snake case": lambda *given: ["_".join(run).lower() for run in _runs(*given)],
    "A path whose last part is begun": _paths,
    "The platform's #id": lambda row, _: [f"#{row['id']}"],
}


def trial(path: str) -> None:
    """Runs inside an installation. Each report is a finding of its own, with a random priority."""
    from django.test import Client, override_settings

    from benchmarks.large import Loader
    from triage.findings.models import Report
    from triage.findings.states import State
    from triage.programs.models import Program, User
    from triage.workflows import duplicates

    rows = [row | {"family": None, "body": row["body"] or ""} for row in stream(Path(path))]
    loader, lead, client = (
        Loader(Program.objects.get(), {State.NEW: 1}),
        User.objects.get(username="lead"),
        Client(),
    )
    loader.add(rows)
    loader.finish()
    findings = dict(Report.objects.values_list("external_id", "finding"))
    client.force_login(lead)
    chance, everything = random.Random(0), hashlib.sha256()

    def place(query: str, wanted: int) -> int | None:
        listed: list[str] = []
        for page in range(1, len(rows)):
            html = client.get(
                "/p/kiln/queue/", {"q": query, "page": page}, headers={"HX-Target": "listing"}
            ).text
            listed += re.findall(r'<li data-finding="(\d+)"', html)
            if str(wanted) in listed or 'rel="next"' not in html:
                break
        everything.update(" ".join(listed).encode())
        return listed.index(str(wanted)) if str(wanted) in listed else None

    @override_settings(ALLOWED_HOSTS=["testserver"])
    def measure(kind: str, cases: list[tuple[str, int]]) -> None:
        places = [each for case in cases if (each := place(*case)) is not None]
        show(
            f"{kind}: found; in the first five",
            f"{len(places)}; {sum(each < 5 for each in places)} of {len(cases)}",
        )

    for kind, draw in KINDS.items():
        drawn = [
            (chance.choice(queries), findings[row["id"]]) for row in rows if (queries := draw(row, chance))
        ]
        measure(kind, chance.sample(drawn, min(QUERIES, len(drawn))))

    chosen, merged = iter(chance.sample(sorted(findings.values()), 30)), []
    for first, second, last in zip(chosen, chosen, chosen, strict=True):
        duplicates.merge(actor=lead, finding_id=first, into_id=second)
        duplicates.merge(actor=lead, finding_id=second, into_id=last)
        forms = ("F-{}", "f{}", "https://triage.example/p/kiln/findings/{}/")
        merged += [(form.format(first), last) for form in forms]
    measure("The reference or address of a finding merged twice", merged)
    show("A digest of all the lists, to compare databases", everything.hexdigest()[:12])


def run(options: Namespace) -> None:
    path = streams(options.corpus)[0]
    for name in ways(options):
        with installed(name) as way:
            way.site.configure()
            show(f"{path.name}, {way.name}", f"{len(stream(path))} reports")
            print(way.site.run("shell", "-v0", "-c", TRIAL.format(path=str(path))).stdout, end="")
