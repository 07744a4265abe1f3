import csv
import io
from decimal import Decimal

import pytest

from triage.common.spreadsheets import csv_text, safe_cell


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "  =1", "\t=1", "＝1", "\ufeff=1"])
def test_a_formula_stays_text(text):
    assert safe_cell(text).startswith("'")


def test_so_does_one_that_a_semicolon_would_cut_loose():
    assert safe_cell("a;=1+1") == "a;'=1+1"


def test_numbers_and_ordinary_text_are_left_alone():
    text = csv_text([[Decimal("-5.00"), None, 'say "hi",\nthen go', "a-b@example.com"]])
    assert list(csv.reader(io.StringIO(text))) == [["-5.00", "", 'say "hi",\nthen go', "a-b@example.com"]]
