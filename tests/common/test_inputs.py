import pytest

from triage.common.inputs import decoded, opened
from triage.connectors.files.reader import Reading, ReadOptions
from triage.connectors.mail.parsing import mail_record

HEADER = "id,title,created_at\n"
PLAIN = "1,Plain,2026-03-02T09:00Z\n"


def row(title):
    return f"2,{title},2026-03-02T09:00Z\n"


def titles_and_notes(data, encoding=None):
    with opened(data, encoding=encoding) as file:
        reading = Reading(file, ReadOptions())
        titles = [entry.report.title for entry in reading]
        return [title for title in titles if title != "Plain"], " ".join(reading.notes)


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
@pytest.mark.parametrize("title", ["Zoë", "Größe", "São João", "März 1.500,00 €", "it’s “x” – y", "£5", "x"])
def test_a_few_accents_are_read_rightly(encoding, title):
    assert decoded((HEADER + row(title)).encode(encoding)) == HEADER + row(title)


@pytest.mark.parametrize(
    "payload",
    [
        "+ADw-script+AD4-",
        "~{<:Ky~}",
        "\x1b$B0!\x1b(B",
        "a\0b",
        "\1\2\3 é",
        '<meta charset="cp1252"> é',
        "GIF89a é",
    ],
)
def test_a_payload_does_not_choose_the_encoding(payload):
    assert decoded(payload.encode()) == payload


def test_a_character_may_stand_anywhere():
    for place in (*range(4090, 4100), *range(8186, 8196), 300_000):
        text = "x" * place + "🐛" + "y" * 9000
        assert decoded(text.encode()) == decoded(text.encode("utf-16")) == text, place
        assert decoded(text.replace("x", "é").encode()) == text.replace("x", "é")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_only_accent_may_be_far_down(encoding):
    titles, notes = titles_and_notes((HEADER + PLAIN * 3000 + row("Café")).encode(encoding))
    assert (titles, "Windows-1252" in notes) == (["Café"], encoding == "cp1252")


def test_a_stray_byte_costs_only_itself_and_is_told():
    data = (HEADER + row("脆弱性") + PLAIN * 500).encode() + row("Zoë").encode("cp1252")
    titles, notes = titles_and_notes(data)
    assert (titles, "became �" in notes) == (["脆弱性", "Zo�"], True)


@pytest.mark.parametrize("saved_as", ["cp1251", "utf-8-sig", "utf-16"])
def test_a_stated_encoding_yields_only_to_a_byte_order_mark(saved_as):
    assert titles_and_notes((HEADER + row("Утечка")).encode(saved_as), "cp1251") == (["Утечка"], "")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_mail_that_declares_no_encoding_is_read(encoding):
    report = mail_record("From: a@example.com\nSubject: Café\n\nZoë’s".encode(encoding)).report
    assert (report.title, report.body) == ("Café", "Zoë’s")
