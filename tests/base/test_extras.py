"""scripts/check_install.py runs these commands in real installations."""

import shlex
import sys
from pathlib import Path

import pytest

from roadcast.base import extras

INSTALLED = ["numpy>=2.1", "mesa[viz]<4,>=3.5; extra == 'viz'", 'ipyvue<3; extra == "viz"', "pycrate; extra == 'pcap'"]


@pytest.mark.parametrize(
    ("extra", "packages"),
    [("viz", ["mesa[viz]<4,>=3.5", "ipyvue<3"]), ("newer", ["--editable", f"{Path(__file__).parents[2]}[newer]"])],
)
def test_the_command_names_the_extras_packages_or_else_the_checkout(extra, packages, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: True)
    monkeypatch.setattr(extras.metadata, "requires", lambda name: INSTALLED)
    assert shlex.split(extras.install_command(extra)) == [sys.executable, "-m", "pip", "install", *packages]


@pytest.mark.parametrize(("uv", "way"), [("/bin/uv", "uv pip install --python"), (None, "-m ensurepip &&")])
def test_an_environment_without_pip_is_given_another_way(uv, way, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    monkeypatch.setattr(extras.shutil, "which", lambda name: uv)
    assert way in extras.install_command("pcap")
