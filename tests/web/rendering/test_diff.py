from triage.web.rendering.diff import MOST_ALIGNED_LINES, render_diff


def test_shows_removed_and_added_lines_as_text():
    html = render_diff("same\n<old>", "same\n<new>")
    assert "<div>same</div><del>&lt;old&gt;</del><ins>&lt;new&gt;</ins>" in html


def test_folds_long_unchanged_stretches():
    common = "".join(f"line {n}\n" for n in range(1000))
    html = render_diff(common + "a", common + "b")
    assert "994 unchanged lines" in html
    assert "line 500" not in html


def test_a_rewrite_too_long_to_align_loses_no_line():
    count = MOST_ALIGNED_LINES + 1
    html = render_diff("a\n" * count, "b\n" * count)
    assert (html.count("<del>a"), html.count("<ins>b")) == (count, count)
