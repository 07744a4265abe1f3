import pytest
from django.template import TemplateSyntaxError

from triage.web.templatetags.ui import icon


def test_an_icons_other_name_draws_the_same_shapes():
    assert icon("triangle-alert") == icon("triangle-exclamation-point")
    assert "<path" in icon("triangle-alert")


def test_an_unknown_icon_is_named():
    with pytest.raises(TemplateSyntaxError, match="no-such-icon"):
        icon("no-such-icon")
