from datetime import timedelta

import pytest
from django.template import TemplateSyntaxError
from django.utils import timezone
from django.utils.html import strip_tags

from triage.web.templatetags.ui import ago, due, icon, lag


def test_an_icons_other_name_draws_the_same_shapes():
    assert icon("triangle-alert") == icon("triangle-exclamation-point")
    assert "<path" in icon("triangle-alert")


def test_an_unknown_icon_is_named():
    with pytest.raises(TemplateSyntaxError, match="no-such-icon"):
        icon("no-such-icon")


@pytest.mark.parametrize(
    ("distance", "reads"),
    [
        ({"minutes": 5}, "5m"),
        ({"seconds": 165}, "3m"),
        ({"minutes": 88}, "88m"),
        ({"minutes": 119}, "2h"),
        ({"hours": 3, "minutes": 55}, "4h"),
        ({"hours": 47}, "47h"),
        ({"days": 3, "hours": 23}, "4d"),
        ({"days": 59}, "59d"),
        ({"days": 719}, "24mo"),
        ({"days": 930}, "3y"),
        ({"days": 1450}, "4y"),
    ],
)
def test_a_distance_in_time_is_never_rounded_to_half_of_itself(distance, reads):
    now, apart = timezone.now(), timedelta(**distance)
    said = [strip_tags(way(moment)) for way in (ago, due) for moment in (now + apart, now - apart)]
    assert said == [f"in {reads}", f"{reads} ago", f"{reads} left", f"{reads} late"]
    assert lag(apart.total_seconds()) == reads


def test_what_is_about_to_happen_does_not_read_as_past():
    now, moment = timezone.now(), timedelta(seconds=40)
    assert [strip_tags(ago(now + moment)), strip_tags(ago(now - moment))] == ["in 40s", "just now"]
    assert strip_tags(due(now - moment)) == "due now"
