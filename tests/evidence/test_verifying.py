import pytest

from triage.evidence.trees import index
from triage.evidence.trees.lookup import open_tree


def quoting(code):
    return f"The vulnerable code:\n```c\n{code}\n```"


REAL = "size_t length = read_length(input); // bad\n...\nmemcpy( frame->name, input+HEADER_SIZE, length );"
FIXED = "size_t length = read_length(input);\nlegacy_reserve(frame, length);"
INVENTED = "char scratch[SCRATCH_SIZE];\nstrcpy(scratch, frame->comment);\nreturn render_comment(scratch);"


@pytest.mark.parametrize(
    ("body", "label", "status"),
    [
        ("See `src/parser.c`.", "src/parser.c", "found"),
        ("See parser.c, line 5.", "parser.c:5", "found"),
        ("At /home/me/kiln/src/parser.c:5-8.", "/home/me/kiln/src/parser.c:5-8", "found"),
        ("https://forge.example/kiln/kiln/blob/main/src/parser.c#L5-L8", "src/parser.c:5-8", "found"),
        ("`parse_header()` overflows.", "parse_header", "found"),
        (quoting(REAL), "quoted code", "found"),
        ("See src/legacy.c.", "src/legacy.c", "older"),
        ("See src/table.c:40.", "src/table.c:40", "older"),
        ("`legacy_reserve()` overflows.", "legacy_reserve", "older"),
        (quoting(FIXED), "quoted code", "older"),
        ("See src/ghost.c.", "src/ghost.c", "missing"),
        ("See engine/ghost.c.", "engine/ghost.c", "missing"),
        ("See src/table.c:51.", "src/table.c:51", "missing"),
        ("The function `render_comment` overflows.", "render_comment", "missing"),
        (quoting(INVENTED), "quoted code", "missing"),
    ],
)
def test_each_citation_is_marked(clone, body, label, status):
    assert clone.marks(body) == {label: status}


def test_what_is_found_shows_the_real_lines(clone):
    lines, name = clone.check("`parse_header()` in src/parser.c:6-7")
    assert [(number, text.strip()) for number, text, cited in lines.excerpt if cited] == [
        (6, "if(length > sizeof(frame->name))"),
        (7, "return FRAME_TOO_LONG;"),
    ]
    assert [number for number, _, cited in name.excerpt if cited] == [3]


def test_removed_code_names_the_commit_that_removed_it(clone):
    (verdict,) = clone.check(quoting(FIXED))
    assert verdict.note.endswith("Check the length")
    assert verdict.excerpt == [(6, "  legacy_reserve(frame, length);", True)]


def test_a_name_that_many_documents_mention_is_still_found_in_the_code(clone):
    clone.commit("Document", {f"docs/{number}.md": "FRAME_TOO_LONG" for number in range(60)})
    clone.commit("Rename", {"src/a.c": "FRAME_TOO_LONG"})
    clone.commit("Drop", {"src/a.c": None})
    (verdict,) = clone.check("It returns `FRAME_TOO_LONG`.")
    assert (verdict.status, verdict.path) == ("found", "src/parser.c")


@pytest.mark.parametrize(
    "body",
    [
        "`send_frames()` does it:\n```c\nvoid send_frames(void) {}\nint main(void) { send_frames(); }\n```",
        "Build trigger.c:\n```\n$ gcc trigger.c\n```",
        f"## Proof of concept\nThe vulnerable code is called by `flood_server()`:\n```c\n{INVENTED}\n```",
        "## Suggested fix\nCall `check_frame_size()` in src/limits.c.",
        "It should call `check_frame_size()` first.",
        "`strlcpy()`, `pthread_create()`, `memcpy_s()`, `encodeURIComponent()` and `file_get_contents()`.",
        "It includes stdlib.h, and is called from Node.js and /usr/src/glibc/malloc.c:12.",
        "==12== at 0x48: malloc (vg_replace_malloc.c:872)",
        "Send the `session_token` parameter, then `socket.send_all()`.",
        f"The vulnerable code, simplified:\n```c\n{INVENTED}\n```",
    ],
)
def test_the_reporters_own_code_and_standard_names_are_never_missing(clone, body):
    assert clone.marks(body) == {}


def test_a_tree_without_history_says_only_not_in_this_revision(folder):
    assert folder.marks("`legacy_reserve()` in src/ghost.c") == {
        "legacy_reserve": "absent",
        "src/ghost.c": "absent",
    }


def test_a_shallow_clone_has_no_history_to_speak_for(clone):
    clone.commit("More", {"src/more.c": "int more;"})
    clone.git("clone", "--depth=2", clone.root.as_uri(), "../shallow")
    clone.root = clone.root.with_name("shallow")
    assert clone.marks("See src/legacy.c.") == {"src/legacy.c": "absent"}


@pytest.mark.parametrize("committed", [False, True])
def test_no_citation_reads_outside_the_tree_or_a_secret_in_it(folder, tmp_path, committed):
    (tmp_path / "secret.c").write_text("int outside_secret = 4711;\n")
    (folder.root / "src/link.c").symlink_to(tmp_path / "secret.c")
    (folder.root / "up").symlink_to(tmp_path)
    folder.write({".env": "inside_secret=4711\n"})
    if committed:
        folder.commit("Start", {})
    paths = f"src/../../secret.c:1 {tmp_path}/secret.c:1 src/link.c:1 up/secret.c:1"
    body = f"{paths} `outside_secret` `inside_secret`"
    assert [verdict for verdict in folder.check(body) if verdict.status == "found" or verdict.excerpt] == []


def test_a_refresh_follows_edits_to_a_folder(folder):
    assert folder.marks("`parse_header()`") == {"parse_header": "found"}
    folder.write({"src/parser.c": "int parse_frame(void)\n{\n}\n"})
    assert folder.marks("`parse_header()` `parse_frame()`") == {
        "parse_header": "absent",
        "parse_frame": "found",
    }


def test_a_refresh_follows_new_commits_and_rewritten_history(clone):
    clone.commit("Try", {"src/trial.c": "int trial_run(void);"})
    assert clone.marks("`trial_run()`") == {"trial_run": "found"}
    clone.commit("Revert", {"src/trial.c": None})
    assert clone.marks("`trial_run()`") == {"trial_run": "older"}
    clone.git("reset", "--hard", "HEAD~2")
    assert clone.marks("`trial_run()`") == {"trial_run": "missing"}


def test_indexing_resumes_and_claims_no_history_until_it_has_all_of_it(clone, monkeypatch):
    monkeypatch.setattr(index, "FILES_AT_A_TIME", 2)
    assert clone.build(seconds=0).files_left == 1
    with open_tree(clone.index) as tree:
        assert tree is None
    assert not clone.build(seconds=0).has_history
    assert clone.build(seconds=0).has_history


def test_removed_lines_that_look_like_a_diff_are_kept(clone):
    clone.commit("Add", {"a file.sql": "-- drop_everything\n@@ -1 +1 @@\nselect kept_word;"})
    clone.commit("Cut", {"a file.sql": "select kept_word;"})
    (verdict,) = clone.check("`drop_everything()`")
    assert (verdict.status, verdict.path) == ("older", "a file.sql")


@pytest.mark.parametrize(
    "unit", ["a/", "a.", "`", "```\n", "a_b(", " ", "\n", "[add ", "a.c:9999999999 ", '"*', "*"]
)
def test_hostile_text_is_read_in_bounded_time(folder, unit):
    """A pattern that backtracks would run into the suite's timeout."""
    body = f"`parse_header()`\n{unit * 50_000}"
    assert folder.marks(body)["parse_header"] == "found"
    assert folder.marks(f"`parse_header()`\n{quoting(unit * 50_000)}")["parse_header"] == "found"
