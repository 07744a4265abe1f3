import math
import os
import shutil
import subprocess

import pytest

from triage.evidence.citing import citations_in
from triage.evidence.trees.index import index_build
from triage.evidence.trees.lookup import open_tree
from triage.evidence.verifying import verify

PARSER = """\
#include "parser.h"

int parse_header(struct frame *frame, const char *input)
{
  size_t length = read_length(input);
  if(length > sizeof(frame->name))
    return FRAME_TOO_LONG;
  memcpy(frame->name, input + HEADER_SIZE, length);
  return frame_finish(frame, length);
}
"""
UNCHECKED = PARSER.replace(
    "  if(length > sizeof(frame->name))\n    return FRAME_TOO_LONG;\n", "  legacy_reserve(frame, length);\n"
)


class Repository:
    """A folder that becomes a git clone with its first commit."""

    def __init__(self, folder):
        self.root, self.index = folder / "tree", folder / "index"
        self.root.mkdir()

    def write(self, files):
        for path, text in files.items():
            file = self.root / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.unlink() if text is None else file.write_text(text)

    def git(self, *arguments):
        if not shutil.which("git"):
            pytest.skip("git is not installed")
        identity = ["-c", "user.name=Kiln", "-c", "user.email=dev@kiln.example"]
        environment = {"PATH": os.environ["PATH"]}
        subprocess.run(
            ["git", *identity, *arguments], cwd=self.root, env=environment, check=True, capture_output=True
        )

    def commit(self, subject, files):
        self.write(files)
        self.git("init")
        self.git("add", "--all")
        self.git("commit", "-m", subject)

    def build(self, seconds=math.inf, ref=""):
        return index_build(self.index, self.root, ref, seconds=seconds)

    def check(self, body):
        self.build()
        with open_tree(self.index) as tree:
            return verify(citations_in("A flaw", body), tree)

    def marks(self, body):
        return {verdict.cited.label: verdict.status for verdict in self.check(body)}


@pytest.fixture
def folder(tmp_path):
    repository = Repository(tmp_path)
    repository.write({"src/parser.c": PARSER})
    return repository


@pytest.fixture
def clone(folder):
    """Its second commit adds a length check, drops a file, and shortens another."""
    first = {"src/parser.c": UNCHECKED, "src/legacy.c": "void legacy_reserve(void)\n{\n}\n"}
    folder.commit("Start", first | {"src/table.c": "int row;\n" * 50, "NEWS": "Added legacy_reserve.\n"})
    folder.commit(
        "Check the length", {"src/parser.c": PARSER, "src/legacy.c": None, "src/table.c": "int row;\n" * 5}
    )
    return folder


@pytest.fixture(autouse=True)
def home(settings, tmp_path):
    settings.BOUNTY_HOME = tmp_path / "home"
    return settings.BOUNTY_HOME
