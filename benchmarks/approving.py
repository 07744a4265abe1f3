"""Approving the awards of one large finding at once, against approving them one request at a time."""

import json
from argparse import Namespace

from benchmarks.figures import show
from benchmarks.sites import installed, ways

SIZES = (100, 500)
COSTS = "from benchmarks import large_finding; print(large_finding.costs({reporters}))"


def run(options: Namespace) -> None:
    for name in ways(options):
        for reporters in SIZES:
            with installed(name) as way:
                way.site.run("migrate")
                printed = way.site.run("shell", "-c", COSTS.format(reporters=reporters)).stdout
                for measure, (seconds, queries) in json.loads(printed.splitlines()[-1]).items():
                    label = f"{measure}, {reporters} reporters, {way.name}"
                    target = "1 s" if measure.startswith("100 at once") else ""
                    show(label, f"{seconds:.2f} s of CPU, {queries:,} queries", target)
