"""The options of the commands that read files of reports."""

import argparse

from triage.common.dates import DAY_FIRST, MONTH_FIRST


def add_reading_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--date-order",
        choices=[DAY_FIRST, MONTH_FIRST],
        help="whether 03/04/2026 is day/month or month/day, if the file does not settle it",
    )
    parser.add_argument("--timezone", metavar="ZONE", help="for times that name no zone (default: UTC)")
    parser.add_argument("--encoding", help="for text that is not UTF-8, UTF-16 or Windows-1252")
    parser.add_argument("--date", help="for reports with no date of their own, such as an audit's")
