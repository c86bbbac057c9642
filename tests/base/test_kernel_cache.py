"""Each start is a real process, with a small kernel that calls another file's kernel and reads a third's constant."""

import os
import subprocess
import sys

import pytest

from roadcast.base.kernel_cache import COMPILING

FILES = {
    "constants.py": "GAIN = 2\n",
    "callee.py": """
import constants
from roadcast.base.arrays import kernel

@kernel
def scaled(x):
    return x * constants.GAIN
""",
    "caller.py": """
import os, sys
from callee import scaled
from roadcast.base.arrays import kernel

@kernel
def total(x):
    return scaled(x) + 1

if os.geteuid() == 0 and "UNPRIVILEGED" in os.environ:
    # Root ignores permissions. Python and roadcast may lie where only root reads, so only writing is given up.
    import ctypes
    header, sets = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
    sets[0] = sets[1] = 1 << 2  # CAP_DAC_READ_SEARCH alone
    assert ctypes.CDLL(None).capset(header, sets) == 0
print(*(total(eval(argument)) for argument in sys.argv[1:]))
""",
}


@pytest.fixture
def install(tmp_path):
    (folder := tmp_path / "install").mkdir()
    for name, text in FILES.items():
        (folder / name).write_text(text)
    return folder


def begin(install, *arguments, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    environment |= {"ROADCAST_CACHE": str(install.with_name("cache")), **variables}
    command = [sys.executable, "-B", install / "caller.py", *arguments]
    return subprocess.Popen(command, env=environment, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def start(install, *arguments, **variables):
    """What it printed, and what it told the user."""
    return tuple(text.strip() for text in begin(install, *arguments, **variables).communicate())


def test_a_change_in_another_file_compiles_again_and_a_comment_does_not(install):
    assert start(install, "3") == ("7", COMPILING)
    (install / "callee.py").write_text("# a remark\n" + FILES["callee.py"])
    assert start(install, "3") == ("7", "")
    (install / "constants.py").write_text("GAIN = 10\n")
    assert start(install, "3") == ("31", COMPILING)
    (install / "callee.py").write_text(FILES["callee.py"].replace("x *", "x +"))
    assert start(install, "3") == ("14", COMPILING)


def test_two_fields_that_swap_places_compile_again(install):
    program = """
from collections import namedtuple
from callee import first
print(first(namedtuple("Pair", "{}")(a=1, b=2)))
"""
    (install / "callee.py").write_text(FILES["callee.py"] + "@kernel\ndef first(pair):\n    return pair.a\n")
    for fields in ("a b", "b a"):
        (install / "caller.py").write_text(program.format(fields))
        assert start(install) == ("1", COMPILING)


def test_processes_that_start_at_once_leave_every_signature_its_own_code(install):
    racing = [begin(install, argument) for argument in ("3", "0.25", "1j", "3")]
    assert [process.communicate()[0].strip() for process in racing] == ["7", "1.5", "(1+2j)", "7"]
    assert start(install, "1j", "0.25", "3") == ("(1+2j) 1.5 7", "")


def test_a_read_only_install_uses_what_it_holds_and_keeps_the_rest_in_the_users_cache(install):
    start(install, "3")
    for folder in (install, install / "__pycache__"):
        folder.chmod(0o555)
    assert start(install, "3", UNPRIVILEGED="") == ("7", "")
    assert start(install, "0.25", UNPRIVILEGED="") == ("1.5", COMPILING)
    assert len(list(install.with_name("cache").glob("kernels/*"))) == 2
    assert start(install, "0.25", UNPRIVILEGED="") == ("1.5", "")


def test_with_nowhere_to_write_it_still_runs_and_says_what_to_set(install):
    install.chmod(0o555)
    printed, told = start(install, "3", UNPRIVILEGED="", ROADCAST_CACHE=str(install / "cache"))
    assert printed == "7"
    assert "NUMBA_CACHE_DIR" in told


def test_a_file_that_was_cut_short_is_made_again(install, tmp_path):
    start(install, "3", NUMBA_CACHE_DIR=str(tmp_path / "chosen"))
    for file in (tmp_path / "chosen").iterdir():
        file.write_bytes(file.read_bytes()[:100])
    assert start(install, "3", NUMBA_CACHE_DIR=str(tmp_path / "chosen")) == ("7", COMPILING)
