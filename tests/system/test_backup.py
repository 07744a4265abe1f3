import json
import shutil
import stat
import subprocess
import sys
from zipfile import ZipFile

import pytest

from tests.support.installation import ROOT

ATTACH = """
from django.core.files.base import ContentFile
from triage.findings.reports import attachment_add
from triage.findings.models import Report
from triage.workflows.change import begin
report = Report.objects.first()
with begin(report.program_id) as change:
    attachment_add(change, report=report, name="poc.bin", content=ContentFile(bytes(range(256))))
"""


def contents(path):
    """Every row and file. PostgreSQL orders the keys of JSON in its own way."""
    with ZipFile(path) as zipped:
        return {
            name: list(map(json.loads, zipped.read(name).splitlines()))
            if "tables/" in name
            else zipped.read(name)
            for name in zipped.namelist()
            if name != "manifest.json"
        }


@pytest.mark.timeout(1200)  # A minute of processor time, which a crowded machine spreads over ten.
def test_the_demo_goes_from_sqlite_to_postgres_and_back_unchanged(install, migrated, postgres):
    """Restoring into a database with no tables, of either kind, is in `test_upgrade`."""
    demo, moved, back = install("demo"), install("moved", database_url=postgres.url()), migrated("back")
    build = [sys.executable, "-m", "bounty.demo", "--home", demo.home, "--no-serve"]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    demo.run("shell", "-c", ATTACH)
    files = [site.folder / "backup.zip" for site in (demo, moved, back)]

    demo.environment["BOUNTY_OLD_SECRET_KEYS"] = "an earlier key"
    assert "are not in it" in demo.run("backup", files[0], "--with-keys").stderr
    moved.home.mkdir(exist_ok=True)
    (moved.home / "secret.key").write_text("another installation's key")
    for site, source, copy in [(moved, *files[:2]), (back, *files[1:])]:
        assert "Restored the key" in site.run("restore", source).stdout
        site.run("backup", copy, "--with-keys")

    assert [kept.read_text() for kept in moved.home.glob("secret.key.*")] == ["another installation's key"]
    first = contents(files[0])
    assert bytes(range(256)) in first.values()
    assert len(first["tables/payouts_award.jsonl"]) > 10
    assert demo.query("SELECT url FROM findings_report WHERE url != ''") == []
    assert first == contents(files[1]) == contents(files[2])
    assert stat.S_IMODE(files[0].stat().st_mode) == 0o600

    moved.run("check_ledger")
    (moved.folder / "new.jsonl").write_text('{"id": "new", "title": "Arrived after the move"}\n')
    moved.run("ingest", "new.jsonl", "--program", "kiln", "--wait")
    moved.serve("--only", "web")
    found = moved.api("lead").get("reports/", params={"q": "exportSnapshot"}).json()["results"]
    assert "1" in [report["external_id"] for report in found]


def test_restore_refuses_what_would_lose_data(embedded, install):
    used, empty = embedded, install("empty")
    used.configure()
    file = used.folder / "backup.zip"
    used.run("backup", file)
    cut = shutil.copy(file, used.folder / "cut.zip")
    cut.write_bytes(file.read_bytes()[:2000])

    for site, arguments, cause in [
        (used, ["backup", file], "exists already"),
        (used, ["restore", file], "not empty"),
        (empty, ["restore", cut], "not a backup, or is damaged"),
    ]:
        refused = site.run(*arguments, check=False)
        assert (refused.returncode, cause in refused.stderr) == (1, True), refused.stderr
