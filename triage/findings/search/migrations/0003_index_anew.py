"""Messages get an index, and every report and message is listed for the workers to index anew.

Today's terms include the earlier ones, so the rows that `search_index` has go on answering meanwhile.
"""

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

STATEMENTS = {
    "sqlite": [
        "CREATE VIRTUAL TABLE search_messages USING fts5(terms, tokenize=\"ascii tokenchars '_'\", detail=none, columnsize=0)",
    ],
    "postgresql": [
        "CREATE TABLE search_messages (rowid bigint PRIMARY KEY, terms tsvector NOT NULL) WITH (toast_tuple_target = 128)",
        "CREATE INDEX search_messages_terms ON search_messages USING gin (terms)",
    ],
}


def create(_apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    for statement in STATEMENTS[editor.connection.vendor]:
        editor.execute(statement)
    # Entries are indexed from the last backwards: the messages, which have no terms yet, then the latest reports.
    for subject in ("report", "message"):
        editor.execute(
            f"INSERT INTO search_searchentry ({subject}_id, waiting, wording, words) "
            f"SELECT id, TRUE, '', '' FROM findings_{subject} ORDER BY id"
        )


def drop(_apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    editor.execute("DROP TABLE search_messages")


class Migration(migrations.Migration):
    dependencies = [("search", "0002_entries")]
    operations = [migrations.RunPython(create, drop)]
