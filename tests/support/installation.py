"""A real installation, driven from outside as an operator and a platform would."""

import hashlib
import hmac
import json
import os
import re
import secrets
import signal
import sqlite3
import subprocess
import sys
import uuid
from contextlib import closing, suppress
from pathlib import Path

import httpx
import psycopg

from bounty.demo.webhook import hackerone_body
from tests.support.servers import free_port, wait_for

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(__file__).with_name("program.toml")
OURS = ("BOUNTY_", "CELERY_", "DJANGO_", "DATABASE_URL", "REDIS_URL", "EMAIL_URL")


class Installation:
    def __init__(
        self,
        folder,
        *,
        database_url="",
        redis_url="",
        command=(sys.executable, ROOT / "manage.py"),
        keep_alive=True,
    ):
        self._headers = {} if keep_alive else {"Connection": "close"}
        self.folder, self.home = Path(folder), Path(folder) / "home"
        self.folder.mkdir(parents=True, exist_ok=True)
        self.command, self.database_url = command, database_url
        self.port, self.secret = free_port(), secrets.token_hex(16)
        self.url = f"http://127.0.0.1:{self.port}"
        self.environment = {
            name: value for name, value in os.environ.items() if not name.startswith(OURS)
        } | {
            "BOUNTY_HOME": str(self.home),
            "BOUNTY_URL": self.url,
            "DATABASE_URL": database_url,
            "REDIS_URL": redis_url,
            "KILN_HACKERONE_SECRET": self.secret,
        }
        self.http = httpx.Client(base_url=self.url, headers=self._headers, timeout=60, trust_env=False)
        self.log = self.folder / "serve.log"
        self.processes, self._connection = [], None

    def __enter__(self):
        return self

    def __exit__(self, *error):
        for process in self.processes:
            self.kill(process)
        self.http.close()
        if self._connection is not None:
            self._connection.close()

    def run(self, *arguments, check=True):
        done = subprocess.run(
            [*self.command, *map(str, arguments)],
            env=self.environment,
            cwd=self.folder,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0 or not check, done.stdout + done.stderr
        return done

    def configure(self, slug="kiln"):
        """Returns each new member's sign-in link."""
        file = self.folder / f"{slug}.toml"
        file.write_text(PROGRAM.read_text().replace('slug = "kiln"', f'slug = "{slug}"'))
        return dict(re.findall(r"member (\S+): .*?(http://\S+)", self.run("configure", file).stdout))

    def serve(self, *arguments):
        """Start `serve` in a process group of its own, as a terminal would."""
        with self.log.open("a") as log:
            process = subprocess.Popen(
                [*self.command, "serve", "--port", str(self.port), *arguments],
                env=self.environment,
                cwd=self.folder,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.processes.append(process)
        if "worker" not in arguments:
            wait_for(lambda: process.poll() is not None or self.serving(), "the web server")
            assert process.poll() is None, self.log.read_text()
        return process

    def serving(self):
        try:
            return self.http.get("/healthz").status_code == 200
        except httpx.TransportError:
            return False

    def kill(self, process):
        """kill -9 of a `serve` and all that it started."""
        if process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def signed(self, body):
        digest = hmac.new(self.secret.encode(), body, hashlib.sha256).hexdigest()
        return {
            "Content-Type": "application/json",
            "X-H1-Event": "report_created",
            "X-H1-Delivery": str(uuid.uuid4()),
            "X-H1-Signature": f"sha256={digest}",
        }

    def deliver(self, row, slug="kiln"):
        """The webhook's status, or None if there was no answer."""
        body = hackerone_body(row)
        try:
            return self.http.post(
                f"/hooks/{slug}/hackerone/", content=body, headers=self.signed(body)
            ).status_code
        except httpx.TransportError:
            return None

    def _postgres(self):
        """One connection, so that watching costs the server little. It is made again after a restart."""
        if self._connection is not None:
            with suppress(psycopg.OperationalError):
                self._connection.execute("")
                return self._connection
        self._connection = psycopg.connect(self.database_url, autocommit=True)
        return self._connection

    def query(self, sql):
        if self.database_url:
            cursor = self._postgres().execute(sql)
            return cursor.fetchall() if cursor.description else []
        with closing(sqlite3.connect(self.home / "bounty.sqlite3", 60, isolation_level=None)) as connection:
            return connection.execute(sql).fetchall()

    def routed(self):
        """How many reports are in a finding that has an owner."""
        join = "findings_report r JOIN findings_finding f ON f.id = r.finding_id"
        return self.query(f"SELECT count(*) FROM {join} WHERE f.owner_id IS NOT NULL")[0][0]

    def wait_for_workers(self):
        """Until a worker has answered on each of the three queues."""
        beats = "SELECT 1 FROM findings_lease WHERE name LIKE 'worker:%'"
        wait_for(lambda: len(self.query(beats)) == 3, "workers")

    def wait_until_routed(self, count, seconds=180):
        try:
            wait_for(lambda: self.routed() >= count, f"{count} reports to be routed", seconds)
        except TimeoutError as error:
            error.add_note(f"{self.routed()} are. The log:\n{self.log.read_text()}")
            raise

    def export(self, slug="kiln"):
        return [json.loads(line) for line in self.run("export", "--program", slug).stdout.splitlines()]

    def api(self, username, slug="kiln"):
        token = self.run("token", username).stdout.strip()
        return httpx.Client(
            base_url=f"{self.url}/api/v1/programs/{slug}/",
            headers=self._headers | {"Authorization": f"Bearer {token}"},
            timeout=60,
            trust_env=False,
        )
