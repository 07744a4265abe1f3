from triage.web.rendering.text import mark, reveal


def test_ordinary_scripts_and_emoji_are_left_alone():
    text = "naïve 日本語 مرحبا ⚠\ufe0f\tend\n"
    assert reveal(text) == text


def test_selectors_and_tags_that_could_carry_a_message_are_spelled_out():
    assert reveal("a\ufe0f\U000e0041") == "a⟦U+FE0F⟧⟦U+E0041⟧"


def test_marks_whole_terms_whatever_their_case_and_prefers_the_longest():
    html = mark("GET /v1/Teams id valid", shared=["/v1", "/v1/teams"], differing=["id"])
    assert html == 'GET <mark class="shared">/v1/Teams</mark> <mark class="differs">id</mark> valid'


def test_marking_never_splits_an_escape_or_lets_a_term_become_markup():
    assert (
        mark("<b> & lt", shared=["<b>", "amp", "", "(["]) == '<mark class="shared">&lt;b&gt;</mark> &amp; lt'
    )
