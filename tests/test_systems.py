"""The dependencies resolve, to versions that need no compiler, wherever the README says they do."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.install

PROJECT = Path(__file__).parent.parent / "pyproject.toml"
PYTHONS = ["3.11", "3.12", "3.13", "3.14"]
SYSTEMS = {
    "x86_64-manylinux_2_28": PYTHONS,
    "aarch64-manylinux_2_28": PYTHONS,
    "aarch64-apple-darwin": PYTHONS,
    "x86_64-apple-darwin": PYTHONS[:-1],
    "x86_64-pc-windows-msvc": PYTHONS,
}


@pytest.mark.parametrize(("system", "python"), [(key, each) for key in SYSTEMS for each in SYSTEMS[key]])
def test_what_an_installer_would_choose_has_wheels(system, python, tmp_path):
    command = [sys.executable, "-m", "uv", "pip", "compile", "--quiet", "--python", sys.executable]
    command += ["--python-platform", system, "--python-version", python]
    chosen, environment = tmp_path / "chosen.txt", os.environ | {"MACOSX_DEPLOYMENT_TARGET": "15.0"}
    # Asked for wheels at once, uv would go back to older versions, which pip does not do.
    for arguments in ([PROJECT, "--output-file", chosen], [chosen, "--only-binary", ":all:"]):
        subprocess.run([*command, *arguments], env=environment, check=True, stdout=subprocess.DEVNULL)
