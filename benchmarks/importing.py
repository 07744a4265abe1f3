"""Storing a large file: whether the last reports cost what the first did, in time and in memory."""

import json
import subprocess
import time
from argparse import Namespace

from benchmarks.corpus import varied
from benchmarks.figures import milliseconds, percentile, show
from benchmarks.processes import cpu_seconds, megabytes
from benchmarks.sites import installed, stopwatch, ways

PARTS = 4


def run(options: Namespace) -> None:
    for name in ways(options):
        with installed(name) as way:
            site, path = way.site, way.site.folder / "large.jsonl"
            site.configure()
            with path.open("w") as file:
                file.writelines(json.dumps(row) + "\n" for row in varied(options.corpus, options.size))
            command = [*site.command, "ingest", path, "--program", "kiln"]
            process = subprocess.Popen(command, env=site.environment, stdout=subprocess.DEVNULL)
            samples, waits = [], []
            while process.poll() is None:
                [(stored,)] = site.query("SELECT coalesce(max(id), 0) FROM findings_report")
                if stored and (memory := megabytes(process.pid)):
                    samples.append((stored, time.monotonic(), cpu_seconds(process.pid), memory))
                    with stopwatch() as seconds:
                        site.query("UPDATE programs_program SET name = name")
                    waits.append(seconds[0])
                time.sleep(0.5)
            [(stored,)] = site.query("SELECT count(*) FROM findings_report")
            show(f"Stored, {way.name}", f"{stored} reports in {samples[-1][1] - samples[0][1]:.0f} s")
            show(
                f"Another writer's wait meanwhile, {way.name}", f"p99 {milliseconds(percentile(waits, 0.99))}"
            )
            for part in range(PARTS):
                within = [
                    sample for sample in samples if part <= PARTS * sample[0] / options.size <= part + 1
                ]
                count, wall, cpu, _ = (
                    last - first for first, last in zip(within[0], within[-1], strict=True)
                )
                cost = f"{1000 * wall / count:.1f} ms a report ({1000 * cpu / count:.1f} of CPU)"
                show(f"Quarter {part + 1}, {way.name}", f"{cost}, peak {within[-1][3]:.0f} MB", "level")
