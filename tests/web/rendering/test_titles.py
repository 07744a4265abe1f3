import re
from html import unescape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from triage.web.rendering.titles import render_title


@pytest.mark.parametrize(
    ("title", "html"),
    [
        ("`a` and ```b```", "<code>a</code> and <code>b</code>"),
        ("`` `id` `` runs", "<code>`id`</code> runs"),
        ("``a`b`` runs", "<code>a`b</code> runs"),
        ("`a` isn`t safe", "<code>a</code> isn`t safe"),
        ("``a` and ``", "<code>a` and</code>"),
        ("An empty `` pair", "An empty `` pair"),
        ("Cut in `withdr…", "Cut in <code>withdr…</code>"),
        ("It isn`t so...", "It isn`t so..."),
        ("`<b>` & <i>\u202e", "<code>&lt;b&gt;</code> &amp; &lt;i&gt;⟦U+202E⟧"),
    ],
)
def test_backticks_mark_code_and_a_stray_one_stays(title, html):
    assert render_title(title) == html


@pytest.mark.parametrize(
    "broken",
    [
        "MasterChefV2::|setLumPerSecond",
        "tests/|server/|mqttd.c",
        "https://|example.|com/|api/|v4/|projects",
        "_require|Only|Approved|Or|Owner()",
        "CURLOPT_|FTP_|SKIP_|PASV_IP",
        "JavaScript in Voting.sol 192.168.100.200 internationalisation",
    ],
)
def test_only_a_long_name_may_wrap_and_only_at_its_joints(broken):
    assert render_title(broken.replace("|", "")) == broken.replace("|", "<wbr>")


def test_a_cut_keeps_code_as_code():
    assert render_title("In `withdraw()` only", 7) == "In <code>with…</code>"
    assert render_title("In `withdraw()`", 13) == "In <code>withdraw()</code>"
    assert render_title("`` " * 500_000, 200).count("…") == 1


@given(st.text("aB._/:<&'` …", max_size=60))
def test_nothing_but_backticks_and_their_padding_is_lost(title):
    shown = unescape(re.sub("</?code>|<wbr>", "", render_title(title)))
    assert re.sub("[` ]", "", shown) == re.sub("[` ]", "", title)
