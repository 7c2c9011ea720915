"""The package as a stranger gets it: built, installed elsewhere, and read-only."""

import json
import os
import site
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.install
CHECKOUT = Path(__file__).parent.parent


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *map(str, arguments)], check=True)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_read_only_install_runs_the_main_job(source, tmp_path):
    target, home = tmp_path / "site", tmp_path / "home"
    if source == "wheel":
        pip("wheel", "--no-deps", "--wheel-dir", tmp_path, CHECKOUT)
    package = next(tmp_path.glob("*.whl")) if source == "wheel" else f"git+{CHECKOUT.as_uri()}"
    pip("install", "--no-deps", "--no-compile", "--target", target, package)
    assert all(
        (target / name / "py.typed").exists() for name in ("model", "inference", "agents", "experiments")
    )
    assert not (target / "tests").exists()

    # Permissions do not stop root. A file where each cache folder would go stops everyone.
    for folder in {module.parent for module in target.rglob("*.py")}:
        (folder / "__pycache__").touch()
    installed = set(target.rglob("*"))
    home.mkdir()
    # -S leaves out the checkout's editable install, and keeps its libraries only through PYTHONPATH.
    environment = {"HOME": str(home), "PYTHONPATH": os.pathsep.join([str(target), *site.getsitepackages()])}

    def pursuit(*arguments):
        command = [sys.executable, "-S", target / "bin/pursuit", *arguments]
        return subprocess.check_output(command, cwd=home, env=environment)

    rows = json.loads(pursuit("chase", "run", "--graphs", "3", "--out", "results", "--json"))["results"]
    assert [row["games"] for row in rows] == [3000] * 8
    pursuit("chase", "play", "--agent", "7", "--out", "game.nc")
    pursuit("show", "game.nc", "--out", "game.html")
    assert "DecompressionStream" in (home / "game.html").read_text()
    assert set(target.rglob("*")) == installed
    assert list(home.rglob("*.nbc")), "compiled code should be cached for the user"
