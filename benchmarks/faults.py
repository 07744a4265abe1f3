"""Each fault in the middle of a flood of real reports, and how long recovery takes."""

import os
import subprocess
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager

from benchmarks.corpus import varied
from benchmarks.figures import show
from benchmarks.sites import fresh, installed, ways
from tests.support import faults
from tests.support.installation import Installation

EACH = 200


@contextmanager
def _small_disk(site: Installation) -> Iterator[None]:
    """Root can give the data folder a disk of its own to fill. For others, a file size limit stands in."""
    site.home.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=200m", "tmpfs", str(site.home)]
    mounted = os.geteuid() == 0 and subprocess.run(mount).returncode == 0
    show("The data folder", "is a 200 MB disk" if mounted else "is not a disk of its own")
    try:
        yield
    finally:
        for process in site.processes:
            site.kill(process)
        if mounted:
            subprocess.run(["umount", "--lazy", str(site.home)], check=True)


def run(options: Namespace) -> None:
    rows = fresh(list(varied(options.corpus, 8 * EACH)))
    for name in ways(options):
        with installed(name) as way, _small_disk(way.site):
            flood = faults.Flood(way.site, rows, way.postgres, way.redis)
            for fault in faults.AT_SCALE if way.postgres else faults.EMBEDDED:
                before = flood.statuses.copy()
                fault(flood, EACH)
                seconds = flood.settle()
                flood.verify()
                answers = ", ".join(
                    f"{count} × {status}" for status, count in (flood.statuses - before).items()
                )
                show(
                    f"{fault.__name__}, {way.name}", f"{answers}; none lost; all routed {seconds:.0f} s later"
                )
