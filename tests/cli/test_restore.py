import io
from zipfile import BadZipFile, ZipFile

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from triage.backup import _load_file


def backup_of(name, *, damaged=False):
    file = io.BytesIO()
    with ZipFile(file, "w") as zipped:
        zipped.writestr(f"files/{name}", b"the proof")
    return ZipFile(io.BytesIO(file.getvalue().replace(b"proof", b"spoof")) if damaged else file)


def stored(name):
    with default_storage.open(name) as file:
        return file.read()


def test_a_damaged_backup_leaves_alone_a_file_that_is_in_place():
    name = default_storage.save("restore/whole", ContentFile(b"the proof"))
    _load_file(backup_of(name, damaged=True), name)
    assert stored(name) == b"the proof"


def test_a_file_that_a_failed_restore_cut_short_is_written_again():
    name = "restore/cut"
    with pytest.raises(BadZipFile):
        _load_file(backup_of(name, damaged=True), name)
    _load_file(backup_of(name), name)
    assert stored(name) == b"the proof"
