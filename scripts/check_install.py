"""Installs the committed roadcast as a new user would, outside the checkout, and tries each installation.

    .venv/bin/python scripts/check_install.py [wheel] [git] [conda]

It needs the network, git and, for `conda`, one of micromamba, mamba and conda. It takes about ten minutes.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SHORT_RUN = "roadcast run glare --set duration=10 --set warmup=0 --set events=[]"
NEEDS_EXTRA = {
    "pcap": f"{SHORT_RUN} --set radio.pcap=true --out pcap",
    "carla": "roadcast carla-map fog --set duration=10 --set warmup=0 --out pair",
    "learn": "python -c 'import roadcast.experiments.studies.gearbox.models'",
    "pipeline": "python -c 'import roadcast.infrastructure.pipeline.kafka'",
    "viz": "timeout --signal INT 30 roadcast view fog --no-browser --port 0 | grep 'roadcast is at'",
}
NOBODY = 65534


class User:
    """Someone with an empty folder, no cache, and the environment `env` in that folder activated."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        ours = ("PYTHON", "NUMBA_", "ROADCAST_", "VIRTUAL_ENV")
        self.variables = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
        self.variables["ROADCAST_CACHE"] = str(folder / "cache")
        self.variables["PATH"] = os.pathsep.join([str(folder / "env/bin"), os.environ["PATH"]])

    def run(self, command: str, may_fail: bool = False, uid: int | None = None) -> subprocess.CompletedProcess[str]:
        began = time.perf_counter()
        done = subprocess.run(
            command, shell=True, cwd=self.folder, env=self.variables, user=uid, capture_output=True, text=True
        )
        print(f"{time.perf_counter() - began:5.0f} s  status {done.returncode}  {command}", flush=True)
        if done.returncode and not may_fail:
            sys.exit(done.stdout + done.stderr)
        return done

    def first_runs(self, command: str, uid: int | None = None) -> None:
        first, second = (self.run(f"{run} --out runs/{n}", uid=uid) for n, run in enumerate((command, SHORT_RUN)))
        assert "compiling" in first.stderr, "the first run did not say why it waits"
        assert not second.stderr, second.stderr
        assert (self.folder / "runs/0/report.html").exists()

    def add_extras(self) -> None:
        for extra, command in NEEDS_EXTRA.items():
            told = self.run(command, may_fail=True).stderr
            advice = re.search(rf"needs the {extra} extra .* Install it with: (.*)", told)
            assert advice, told
            self.run(advice[1])
            self.run(command)


def wheel(user: User) -> None:
    user.run(f"'{sys.executable}' -m venv env && pip wheel --no-deps ../source && pip install *.whl && rm *.whl")
    user.first_runs("roadcast run glare")
    user.add_extras()


def git(user: User) -> None:
    """With uv, whose environments have no pip."""
    (tools := user.folder / "tools").mkdir()
    (tools / "uv").symlink_to(shutil.which("uv") or ROOT / ".venv/bin/uv")
    user.variables["PATH"] += f"{os.pathsep}{tools}"
    source = (user.folder.parent / "source").as_uri()
    user.run(f"uv venv --python '{sys.executable}' env && uv pip install --python env git+{source}")
    user.first_runs(SHORT_RUN)
    user.add_extras()


def conda(user: User) -> None:
    """It has every extra. It is then made read-only, and root, who ignores that, hands over to nobody."""
    program = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))))
    user.run(f"cd ../source && '{program}' env create --yes --prefix '{user.folder}/env' --file environment.yml")
    (package,) = user.folder.glob("env/lib/python3.12/site-packages/roadcast")
    user.run(f"chmod -R a-w '{package}' && chmod a+rwx . && chmod a+rx ..")
    user.variables["HOME"] = str(user.folder)
    user.first_runs(SHORT_RUN, uid=NOBODY if os.geteuid() == 0 else None)
    assert any(user.folder.glob("cache/kernels/*.nbc")) and not any(package.rglob("*.nbc"))
    for command in NEEDS_EXTRA.values():
        user.run(command)


if __name__ == "__main__":
    ways = {way.__name__: way for way in (wheel, git, conda)}
    with tempfile.TemporaryDirectory(prefix="roadcast-install-") as temporary:
        subprocess.run(["git", "clone", "--quiet", ROOT, Path(temporary, "source")], check=True)
        for name in sys.argv[1:] or ways:
            print(name)
            (folder := Path(temporary, name)).mkdir()
            ways[name](User(folder))
    print("Every installation works.")
