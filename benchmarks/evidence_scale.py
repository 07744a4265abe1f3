"""How long a large source tree takes to index, and a report to check against it.

python -m benchmarks evidence_scale              a tree made from the corpus's own code blocks
python -m benchmarks.evidence_scale CORPUS TREE  the first 50,000 source files of a real tree
"""

import math
import os
import random
import re
import sys
import tempfile
import time
from argparse import Namespace
from pathlib import Path

from benchmarks.corpus import Row, real
from benchmarks.figures import milliseconds, percentile, show
from triage.evidence.citing import citations_in
from triage.evidence.signals import Claims, Policy, signals_of
from triage.evidence.trees.index import index_build, is_code
from triage.evidence.trees.lookup import open_tree
from triage.evidence.verifying import verify

FILES = 50_000
FILE_BYTES = 15_000
REPORTS = 1_000
CITING = 200
_NAME = re.compile(r"\b[A-Za-z]+[_A-Z]\w+")


def _made(rows: list[Row], root: Path) -> None:
    """Each file has names of its own, as a real one does."""
    rng = random.Random(0)
    texts = [row["body"] or "" for row in rows]
    blocks = [block for text in texts for block in text.split("```")[1::2] if len(block) < FILE_BYTES]
    marked = [_NAME.sub(lambda name: name[0] + "\0" * (len(name[0]) % 5 == 0), block) for block in blocks]
    for number in range(FILES):
        parts, size = [], 0
        while size < FILE_BYTES:
            parts.append(rng.choice(marked))
            size += len(parts[-1]) + 1
        path = root / f"part{number // 100}" / f"unit{number}.c"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join(parts).replace("\0", str(number // 10)), errors="replace")


def _linked(tree: Path, root: Path) -> None:
    paths = (path.relative_to(tree) for path in tree.rglob("*") if path.is_file() and not path.is_symlink())
    for path in sorted(path for path in paths if is_code(str(path)))[:FILES]:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        os.link(tree / path, root / path)


def _citing(files: list[Path], root: Path, rng: random.Random) -> Row:
    """A report that quotes three of the tree's files, and names ten things in each."""
    parts = []
    for path in rng.sample(files, 3):
        lines = path.read_text(errors="replace").splitlines() or [""]
        at = rng.randrange(len(lines))
        names = _NAME.findall("\n".join(lines))
        calls = ", ".join(f"`{name}()`" for name in rng.sample(names, min(10, len(names))))
        quoted = "\n".join(lines[at : at + 15])
        parts.append(
            f"{calls} and `made_up_{at}()` in {path.relative_to(root)}:{at + 1}\n```c\n{quoted}\n```"
        )
    return {"title": "Overflow", "body": "\n".join(parts)}


def run(options: Namespace) -> None:
    rows, rng = real(options.corpus), random.Random(0)
    with tempfile.TemporaryDirectory() as folder:
        root, index = Path(folder) / "tree", Path(folder) / "index"
        if source := getattr(options, "tree", None):
            _linked(source, root)
        else:
            _made(rows, root)
        files = sorted(path for path in root.rglob("*") if path.is_file())
        show("Tree", f"{len(files):,} files, {sum(path.stat().st_size for path in files) / 1e6:,.0f} MB")
        for step, target in {"Indexing it": "120 s", "Refreshing it, unchanged": ""}.items():
            began, used = time.monotonic(), time.process_time()
            index_build(index, root, seconds=math.inf)
            show(
                step, f"{time.monotonic() - began:.1f} s ({time.process_time() - used:.1f} s of CPU)", target
            )
        show("The index", f"{index.stat().st_size / 1e6:,.0f} MB")
        samples = {
            "real reports": rng.sample(rows, min(REPORTS, len(rows))),
            "reports with 39 citations of it": [_citing(files, root, rng) for _ in range(CITING)],
        }
        with open_tree(index) as tree:
            assert tree is not None
            for name, sample in samples.items():
                times = []
                for row in sample:
                    used, claims = time.process_time(), Claims(row["title"], row["body"] or "")
                    signals_of(claims, Policy())
                    verify(citations_in(claims.title, claims.body), tree)
                    times.append(time.process_time() - used)
                spread = " / ".join(milliseconds(percentile(times, share)) for share in (0.5, 0.95, 1))
                show(f"Checking {len(sample):,} {name}, CPU (median / p95 / most)", spread, "200 ms")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        raise SystemExit(__doc__)
    run(Namespace(corpus=Path(sys.argv[1]), tree=Path(sys.argv[2])))
