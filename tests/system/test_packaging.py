import re
import site
import subprocess
import sys
import venv
from pathlib import Path

from tests.support.installation import ROOT
from tests.support.streams import flood


def test_the_wheel_runs_outside_the_checkout(migrated, tmp_path):
    """The wheel goes into an environment of its own, which borrows only the dependencies from this one."""
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    environment = tmp_path / "environment"
    venv.create(environment, symlinks=True)
    [packages] = environment.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text("\n".join(site.getsitepackages()))
    pip = [
        environment / "bin/python",
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-index",
        "--no-compile",
        "--ignore-installed",
    ]
    subprocess.run([*pip, *tmp_path.glob("*.whl")], check=True, capture_output=True)
    # `configure` would refuse these tables if the wheel lacked one of their migrations.
    packaged = migrated(command=[environment / "bin/bounty"])
    packaged.environment.pop("PYTHONPATH", None)
    assert Path(
        packaged.run("shell", "-v0", "-c", "import triage; print(triage.__file__)").stdout
    ).is_relative_to(packages)

    packaged.configure()
    packaged.serve()
    assert {packaged.deliver(row) for row in flood(2, bugs=1)} == {202}
    packaged.wait_until_routed(2)

    assert len({line["finding"] for line in packaged.export()}) == 1
    page = packaged.http.get("/", follow_redirects=True)
    assert "Sign in" in page.text
    assets = re.findall(r'"(/static/[^"]+)"', page.text)
    assert len(assets) > 2
    assert {packaged.http.get(path).status_code for path in assets} == {200}
