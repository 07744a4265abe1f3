"""A small invented source tree with one fix in its history, and reports that cite it."""

import shutil
import subprocess
import tomllib
from datetime import datetime, timedelta
from pathlib import Path

from bounty.demo.arrivals import arrive
from bounty.demo.stage import DATA, Demo
from triage.evidence.configuration import shelf_of
from triage.evidence.models import SourceTree
from triage.workflows.evidence import check_waiting, tree_refresh

ASSET = "api.kiln.example"
BEFORE_THE_FIX = """\
func (s *Store) ListSnapshots(ctx context.Context, teamID, sortKey string) ([]*Snapshot, error) {
\treturn s.all(ctx, "SELECT * FROM snapshots WHERE team_id = $1"+buildOrderClause(sortKey), teamID)
}

func buildOrderClause(sortKey string) string {
\treturn fmt.Sprintf(" ORDER BY %s DESC", sortKey)
}
"""


def _commit(tree: Path, subject: str, at: datetime) -> None:
    environment = {
        f"GIT_{role}_{key}": value
        for role in ("AUTHOR", "COMMITTER")
        for key, value in {
            "NAME": "Kiln",
            "EMAIL": "dev@kiln.example",
            "DATE": f"{at:%Y-%m-%dT%H:%M:%S}Z",
        }.items()
    }
    for command in (
        ["init", "--quiet"],
        ["add", "--all"],
        ["commit", "--quiet", "--allow-empty", "-m", subject],
    ):
        subprocess.run(
            [shutil.which("git") or "git", *command],
            cwd=tree,
            env=environment,
            check=True,
            capture_output=True,
        )


def prepare(demo: Demo) -> None:
    tree = shelf_of(demo.program) / "kiln"
    shutil.copytree(DATA / "tree", tree, dirs_exist_ok=True)
    if shutil.which("git"):
        store = tree / "store/snapshots.go"
        fixed = store.read_text()
        store.write_text(fixed[: fixed.index(BEFORE_THE_FIX.splitlines()[0])] + BEFORE_THE_FIX)
        _commit(tree, "Release 1.18", demo.start - timedelta(days=240))
        store.write_text(fixed)
        _commit(tree, "Accept only known sort keys", demo.start - timedelta(days=60))
    demo.configure(
        source_trees=[{"asset": ASSET, "path": str(tree)}],
        excluded_classes=["self-XSS", "clickjacking", "SPF", "DMARC", "security headers", "SSL/TLS"],
    )


def stage(demo: Demo) -> None:
    for number, row in enumerate(tomllib.loads((DATA / "cited.toml").read_text())["reports"]):
        at = demo.end - timedelta(hours=5 - number)
        with demo.at(at):
            arrive(demo, row | {"id": f"cited-{number}", "family": None, "asset": ASSET, "created_at": at})
    tree_refresh(SourceTree.objects.get().pk)
    while check_waiting(demo.program.pk):
        pass
