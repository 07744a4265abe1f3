"""`dedup FILE`: run the engine over a file of reports, storing nothing."""

import argparse
import json
import sys
from pathlib import Path

from triage.dedup.engine import Engine
from triage.dedup.stream import Stream
from triage.dedup.types import Document


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="reports in order of arrival")
    parser.add_argument("--json", action="store_true", help="print one JSON line per report")


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="dedup", description=__doc__)
    add_arguments(parser)
    args = parser.parse_args(argv)
    engine = Engine()
    stream = Stream(engine)
    for row in map(json.loads, args.file.read_text(encoding="utf-8").splitlines()):
        if "decision" in row:
            stream.decide(row["id"], original=row["of"])
            continue
        claims = {name: row.get(name) for name in ("reporter", "weakness", "asset")}
        features = engine.extract(Document(row["id"], row["title"], row.get("body") or "", **claims))
        outcome = engine.match(features)
        stream.place(features, outcome)
        candidates = [{"id": c.member, "score": c.probability} for c in outcome.candidates]
        link = outcome.sure.member if outcome.sure else None
        print(json.dumps({"id": row["id"], "candidates": candidates, "duplicate_of": link}))
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
