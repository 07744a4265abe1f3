import io

import pytest
from django.core.management import CommandError, call_command

from tests.support.installation import PROGRAM
from triage.findings.models import Event
from triage.programs.models import Membership, Program

TEXT = PROGRAM.read_text()


@pytest.fixture
def configure(db, tmp_path, monkeypatch):
    monkeypatch.setenv("KILN_HACKERONE_SECRET", "a-secret")

    def run(text, encoding="utf-8"):
        file, out = tmp_path / "program.toml", io.StringIO()
        file.write_text(text, encoding)
        call_command("configure", file, stdout=out)
        return out.getvalue()

    return run


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_each_new_member_gets_a_link_and_a_rerun_changes_nothing(configure, encoding):
    assert configure(TEXT, encoding).count("/welcome/") == 4
    events = Event.objects.count()
    assert configure(TEXT) == "Nothing changed.\n"
    assert Event.objects.count() == events


def test_the_links_are_printed_where_a_name_cannot_be(db, tmp_path, monkeypatch):
    monkeypatch.setenv("KILN_HACKERONE_SECRET", "a-secret")
    monkeypatch.setattr("sys.stdout", out := io.TextIOWrapper(io.BytesIO(), "ascii"))
    (file := tmp_path / "program.toml").write_text(f'exclusions = ["Café"]\n{TEXT}', "utf-8")
    call_command("configure", file)
    out.seek(0)
    printed = out.read()
    assert (printed.count("/welcome/"), "reason Caf\\xe9: added" in printed) == (4, True)


def test_a_rerun_sets_what_the_file_names_and_removes_nothing(configure):
    configure(TEXT)
    assert configure('slug = "kiln"\nname = "Renamed"') == "program: name Kiln → Renamed\n"
    assert Membership.objects.current().count() == 4


@pytest.mark.postgres
@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("budget", "budgit", "budgit: there is no such key"),
        ('slug = "kiln"', "", "slug: this key is required"),
        ('"USD"', '"Dollars"', "currency: 'Dollars' is not an ISO 4217 code"),
        ('role = "finance"', 'role = "boss"', r"members\[4\].role: .*'finance'"),
        (
            'role = "finance"',
            'role = "finance"\nassets = ["none"]',
            r"members\[4\].assets: .* no asset called",
        ),
        ('role = "lead"', 'role = "viewer"', "members: .*lead"),
        ("low = 500", "low = -5", "bounties.low: .*negative"),
        ("low = 500", "low = ", r"not valid TOML: .*line 10"),
    ],
)
def test_a_mistake_names_its_key_and_cause_and_changes_nothing(configure, old, new, message):
    with pytest.raises(CommandError, match=message):
        configure(TEXT.replace(old, new))
    assert not Program.objects.exists()
