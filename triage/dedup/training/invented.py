"""Invents web programs in which duplicates share few words and distinct bugs share a template."""

import re
import tomllib
from dataclasses import dataclass, replace
from importlib.resources import files
from random import Random

from triage.dedup.training.corpus import Arrival
from triage.dedup.types import Document

PRODUCTS = ("shop", "workspace", "devices", "bank", "clinic", "school")
_FRAMES = (
    "{text}",
    "{text}",
    "Hi team,\n\n{text}\n\n{request}\n\nBest regards",
    "## Summary\n{text}\n\n## Steps to reproduce\n{request}\n\n## Impact\n{impact}",
    "## Executive summary\nDuring a comprehensive security assessment of {host}, a significant "
    "vulnerability was identified that requires immediate attention."
    "\n\n## Details\n{text}\n\n{request}\n\n## Impact\n{impact}\n\n"
    "## Remediation\n{advice} Conduct regular audits and follow OWASP guidance.",
    "Hello, I am an independent researcher and I found an issue on your website.\n{text}\n{impact}\n"
    "Kindly consider this for a bounty. Waiting for your reply.",
    "**Target:** {host}\n**Tested with:** two trial accounts that I own"
    "\n\n{text}\n\n{request}\n\n**Fix:**\n{advice}",
    "1. Log in at https://{host}/login\n2. Turn on the proxy and follow the description."
    "\n\n{text}\n\n{request}",
)
_REQUESTS = (
    "```\n{method} {route} HTTP/1.1\nHost: {host}\nAccept: */*\n\n{parameter}={payload}\n```",
    "```\ncurl -X {method} '{url}?{parameter}={payload}' -H \"Authorization: Bearer $TOKEN\"\n```",
    '```http\n{method} {route} HTTP/2\nHost: {host}\n\n{{"{parameter}": "{payload}"}}\n```',
    "The request is `{method} {route}`.",
)


@dataclass(frozen=True)
class Bug:
    kind: str
    place: str
    feature: str
    tellings: tuple[str, ...]


def _read(name: str) -> dict:
    return tomllib.loads(
        (files("triage.dedup.training") / "data" / f"{name}.toml").read_text(encoding="utf-8")
    )


def invent(product: str, rng: Random, *, vague: bool = False) -> list[Arrival]:
    """One program's reports, in a random order. If `vague`, most repeat a bug and few quote a request."""
    classes, catalogue = _read("classes"), _read(product)
    bugs = [Bug(kind, place, feature, tuple(told)) for kind, place, feature, *told in catalogue["bugs"]]
    repeated, placed = rng.uniform(0.3, 1), rng.uniform(0.2, 0.8)
    if vague:
        repeated, placed = 1, placed - 0.4
    reports: list[tuple[Bug, str, int, bool]] = []
    for bug in bugs:
        told = [(text, rng.randrange(40), rng.random() < placed) for text in bug.tellings]
        told += [_templated(classes, bug, rng) for _ in range(rng.choice([0, 0, 1, 1, 2]))]
        kept = rng.sample(told, len(told) if rng.random() < repeated else 1)
        reports += [(bug, *telling) for telling in kept]
    reports += [(bug, *_templated(classes, bug, rng)) for bug in _look_alikes(bugs, rng)]
    rng.shuffle(reports)
    fields = rng.uniform(0, 0.8) if vague else 1
    return [
        Arrival(
            _written(str(number), *report, classes[report[0].kind], catalogue["hosts"], fields, rng),
            family=f"{report[0].kind} {report[0].place}",
            kind="invented",
        )
        for number, report in enumerate(reports)
    ]


def _templated(classes: dict, bug: Bug, rng: Random) -> tuple[str, int, bool]:
    """A form is mostly used by its own author, and sometimes borrowed."""
    forms = classes[bug.kind]["forms"]
    number = rng.randrange(len(forms))
    return (
        forms[number],
        40 + number * 5 + len(bug.kind) % 3 if rng.random() < 0.7 else rng.randrange(40),
        True,
    )


def _look_alikes(bugs: list[Bug], rng: Random) -> list[Bug]:
    """A few classes claimed again, at places where another class of bug lives."""
    taken = {(bug.kind, bug.place.split()[1]) for bug in bugs}
    found = []
    for kind in [bug.kind for bug in rng.sample(bugs, 5)]:
        for bug in rng.sample(bugs, rng.randint(2, 5)):
            if (kind, bug.place.split()[1]) not in taken:
                taken.add((kind, bug.place.split()[1]))
                found.append(replace(bug, kind=kind))
    return found


def _written(
    name: str,
    bug: Bug,
    text: str,
    author: int,
    placed: bool,
    about: dict,
    hosts: list[str],
    fields: float,
    rng: Random,
) -> Document:
    """`fields` scales how often the form's weakness and asset are filled in."""
    method, route, parameter = bug.place.split()
    route = re.sub(
        "{id}", lambda _: rng.choice(["{id}", ":id", *map(str, rng.sample(range(10, 99999), 3))]), route
    )
    host = hosts[route.startswith(("/api", "/v3", "/graphql")) and rng.random() < 0.8]
    slots = {"method": method, "route": route, "parameter": parameter, "host": host, "feature": bug.feature}
    slots |= {"url": f"https://{host}{route}", "payload": about["payload"]}
    title, body = (text if text in bug.tellings else text.format(**slots)).split(" | ", 1)
    request = _REQUESTS[author % len(_REQUESTS)].format(**slots) if placed else ""
    impact, advice = about["padding"]
    frame = _FRAMES[author // 2 % len(_FRAMES)]
    return Document(
        id=name,
        title=title,
        body=frame.format(text=body, request=request, impact=impact, advice=advice, host=host),
        reporter=f"author{author}",
        weakness=rng.choice(about["weakness"]) if rng.random() < 0.6 * fields else None,
        asset=host if rng.random() < 0.7 * fields else None,
    )
