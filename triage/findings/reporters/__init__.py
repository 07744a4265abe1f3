"""The people who report: their record, their standing and their identities."""
