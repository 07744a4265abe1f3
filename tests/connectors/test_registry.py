import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import tables
from triage.connectors.models import Source
from triage.connectors.outbox.models import Channel
from triage.connectors.registry import PLATFORM_CONNECTORS

ROOT = Path(__file__).parents[2]
EXEMPT = re.compile(r"/migrations/|/vendor/|^bounty/demo/|^triage/moved\.py$|^triage/dedup/data/sites\.toml$")

WITH_ACME = """
import hmac, json, os, shutil, sys
import triage.connectors
triage.connectors.__path__.append(sys.argv[1])

import django
os.environ.update(DJANGO_SETTINGS_MODULE="tests.settings", TEST_DATABASE="")
django.setup()
from django.core.management import call_command
from django.db import connection
from django.test import Client
from django.urls import reverse
from tests.support.cast import Cast
from triage.connectors.models import Source
from triage.findings.models import Report
from triage.workflows.intake import parse_waiting
from triage.workflows.sources import source_add

shutil.copy(sys.argv[2], connection.settings_dict["NAME"])
call_command("makemigrations", check=True, dry_run=True)
kiln = Cast("kiln")
source = source_add(
    actor=kiln.lead, program_id=kiln.program.pk, name="desk", kind=Source.Kind.ACME, values={"secret": "s3"}
)
body = json.dumps({"ticket": "A-1", "headline": "Open redirect", "details": "/go", "finder": "ada"}).encode()
browser = Client(SERVER_NAME="localhost")
answers = [
    browser.post("/hooks/kiln/desk/", body, "application/json", headers={"X-Acme-Signature": signature})
    for signature in ("sha256=00", "sha256=" + hmac.digest(b"s3", body, "sha256").hex())
]
parse_waiting(kiln.program.pk)
browser.force_login(kiln.lead)
print(json.dumps({
    "answers": [answer.status_code for answer in answers],
    "reports": list(Report.objects.values_list("platform", "external_id", "title", "reporter__handle")),
    "label": source.get_kind_display(),
    "offered": "<strong>Acme</strong>" in browser.get(reverse("sources", args=["kiln"])).text,
}))
"""


@pytest.mark.parametrize("kind", PLATFORM_CONNECTORS)
def test_a_platform_is_named_only_in_its_folder(kind):
    name = re.compile(f"{kind}|{re.escape(PLATFORM_CONNECTORS[kind].label)}", re.I)
    naming = {
        path.relative_to(ROOT).as_posix()
        for top in ("bounty", "templates", "triage")
        for path in (ROOT / top).rglob("*")
        if path.is_file()
        and path.suffix in {".py", ".html", ".txt", ".js", ".css", ".toml"}
        and name.search(path.read_text("utf-8"))
    }
    assert {path for path in naming if not EXEMPT.search(path)} == {
        path for path in naming if path.startswith(f"triage/connectors/{kind}/")
    }


def test_the_stored_kinds_keep_their_names():
    assert {kind.name: (kind.value, kind.label) for kind in Source.Kind}.items() >= {
        "HACKERONE": ("hackerone", "HackerOne"),
        "BUGCROWD": ("bugcrowd", "Bugcrowd"),
        "INTIGRITI": ("intigriti", "Intigriti"),
        "GITHUB": ("github", "GitHub"),
    }.items()
    assert (Channel.Kind.GITHUB, Channel.Kind.GITHUB.label) == ("github", "GitHub issues")
    assert "yeswehack" not in Source.Kind.values


def test_the_folder_in_the_recipe_takes_a_delivery_with_no_other_change(tmp_path):
    recipe = (ROOT / "docs/sources.md").read_text("utf-8").partition("## Adding a platform")[2]
    (tmp_path / "acme").mkdir()
    (tmp_path / "acme/__init__.py").touch()
    (tmp_path / "acme/connector.py").write_text(re.search(r"(?s)```python\n(.*?)```", recipe)[1])
    done = subprocess.run(
        [sys.executable, "-c", WITH_ACME, tmp_path, tables.sqlite()], cwd=ROOT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert json.loads(done.stdout.splitlines()[-1]) == {
        "answers": [401, 202],
        "reports": [["acme", "A-1", "Open redirect", "ada"]],
        "label": "Acme",
        "offered": True,
    }
