"""A launch, and the flood of reworded reports that follows it. Nobody has looked at them yet."""

import random
import tomllib
from datetime import timedelta

from bounty.demo.arrivals import arrive
from bounty.demo.stage import DATA, Demo

LENGTH = timedelta(hours=2)
FIRST_REPORTER = 100


def stage(demo: Demo) -> None:
    bugs = tomllib.loads((DATA / "launch.toml").read_text())
    rows = [row | {"family": family} for family, reports in bugs.items() for row in reports]
    random.Random(1).shuffle(rows)
    for number, row in enumerate(rows):
        at = demo.end - LENGTH * (1 - number / len(rows))
        names = {"id": f"launch-{number}", "reporter": f"r{FIRST_REPORTER + number:04}"}
        with demo.at(at):
            arrive(demo, row | names | {"created_at": at})
