from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

STATEMENTS = {
    "sqlite": [
        "CREATE VIRTUAL TABLE search_index USING fts5(terms, tokenize=\"ascii tokenchars '_'\", detail=none, columnsize=0)",
    ],
    "postgresql": [
        "CREATE TABLE search_index (rowid bigint PRIMARY KEY, terms tsvector NOT NULL) WITH (toast_tuple_target = 128)",
        "CREATE INDEX search_index_terms ON search_index USING gin (terms)",
    ],
}


def create(_apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    for statement in STATEMENTS[editor.connection.vendor]:
        editor.execute(statement)


def drop(_apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    editor.execute("DROP TABLE search_index")


class Migration(migrations.Migration):
    initial = True
    operations = [migrations.RunPython(create, drop)]
