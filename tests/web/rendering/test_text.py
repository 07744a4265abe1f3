from triage.web.rendering.markdown import render_markdown
from triage.web.rendering.text import Marker, reveal


def test_ordinary_scripts_and_emoji_are_left_alone():
    text = "naïve 日本語 مرحبا ⚠\ufe0f\tend\n"
    assert reveal(text) == text


def test_selectors_and_tags_that_could_carry_a_message_are_spelled_out():
    assert reveal("a\ufe0f\U000e0041") == "a⟦U+FE0F⟧⟦U+E0041⟧"


def test_marks_whole_terms_whatever_their_case_and_prefers_the_longest():
    html = Marker(shared=["/v1", "/v1/teams"], differing=["id"]).html("GET /v1/Teams id valid")
    assert html == 'GET <mark class="shared">/v1/Teams</mark> <mark class="differs">id</mark> valid'


def test_marking_never_splits_an_escape_or_lets_a_term_become_markup():
    assert (
        Marker(["<b>", "amp", "", "(["]).html("&lt;b&gt; &amp; lt")
        == '<mark class="shared">&lt;b&gt;</mark> &amp; lt'
    )


def test_marking_rendered_text_leaves_its_tags_and_escapes_alone():
    html = Marker(["code", "prose", "<i>"]).html(render_markdown("`code` <i> &lt;"))
    assert html == (
        '<div class="prose"><p><code><mark class="shared">code</mark></code> '
        '<mark class="shared">&lt;i&gt;</mark> &amp;lt;</p>\n</div>'
    )
