"""The manual's code runs, its settings and commands exist, and its links lead somewhere.

A guide is followed to the letter. On other pages, commands need files or servers that only the reader has, so they are
parsed and their settings loaded, and those that run a built-in scenario take a step.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
import typer
import yaml

from roadcast import Scenario, Simulation
from roadcast.cli import application
from roadcast.experiments.catalogue import built_in_scenarios, studies
from roadcast.experiments.monitoring import watch_for
from roadcast.experiments.sweep_settings import Sweep
from roadcast.experiments.yaml_input import parse_override
from roadcast.infrastructure.pipeline.messages import Envelope, Schema

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md")), ROOT / "examples/README.md"]
GUIDES = [ROOT / "docs/first-experiment.md", ROOT / "examples/README.md"]
BLOCK = re.compile(r"^```(\w*)\n((?s:.*?))^```|(?<=\n\n)((?: {4}.*\n)+)", re.MULTILINE)
FILE_NAME = re.compile(r"[\w./-]+\.(?:csv|geojson|json|py|xml|jar|bifxml|osm)\b")


def blocks(page, *languages):
    """Each with its language. An indented or unlabelled block counts as shell."""
    found = [
        (kind or "sh", fenced or textwrap.dedent(plain)) for kind, fenced, plain in BLOCK.findall(page.read_text())
    ]
    return [(kind, text) for kind, text in found if kind in languages]


def commands(page):
    lines = (line for _, text in blocks(page, "sh") for line in text.replace("\\\n", " ").splitlines())
    return [shlex.split(line.split(" &")[0], comments=True)[1:] for line in lines if line.startswith("roadcast ")]


def each(pages):
    return pytest.mark.parametrize("page", list(pages), ids=lambda page: str(page.relative_to(ROOT)))


def execute(command, folder):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def give_files(text, folder):
    for name in FILE_NAME.findall(text):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


@each(GUIDES)
def test_a_guide_can_be_followed_to_the_letter(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path, dirs_exist_ok=True)
    for kind, text in blocks(page, "yaml", "sh", "python"):
        if kind == "yaml":
            (tmp_path / text.split()[1]).write_text(text)  # its first line names it
        else:
            assert execute([sys.executable, "-c", text] if kind == "python" else ["sh", "-ec", text], tmp_path)


@each(page for page in PAGES if blocks(page, "python") and page not in GUIDES)
def test_the_python_runs(page, tmp_path):
    code = "\n".join(text for _, text in blocks(page, "python"))
    # A notebook would show the view, and close it at its end.
    (script := tmp_path / "example.py").write_text(re.sub(r"(?m)^shown$", "print(shown); shown.close()", code))
    assert execute([sys.executable, script], tmp_path).strip()


@each(page for page in PAGES if blocks(page, "yaml") and page not in GUIDES)
def test_the_yaml_loads_as_a_scenario_or_sweep(page, tmp_path):
    for _, text in blocks(page, "yaml"):
        give_files(text, tmp_path)
        (file := tmp_path / "block.yaml").write_text(text)
        keys = yaml.safe_load(text)
        if "scenario" in keys:
            assert Sweep.load(file).plan()
        else:
            assert Scenario.load(file, {} if "map" in keys else {"map": {"kind": "grid"}})


@each(page for page in PAGES if commands(page) and page not in GUIDES)
def test_the_commands_parse_and_their_settings_are_valid(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    known = typer.main.get_command(application()).commands
    for name, *arguments in commands(page):
        give_files(" ".join(arguments), tmp_path)
        arguments = re.sub(r" \[--.*\]", "", shlex.join(arguments).replace("'[", "[").replace("]'", "]"))
        given = known[name].make_context(name, shlex.split(arguments)).params
        source = given.get("scenario") or given.get("source")
        built_in = source in built_in_scenarios()
        scenario = Scenario.load(
            source if built_in else "glare", dict(map(parse_override, given.get("overrides") or ()))
        )
        if name == "study":
            assert given["name"] in studies()
        elif name == "run":
            assert built_in or Path(source).suffix
            if built_in and not (scenario.carla.host or scenario.monitor.broker):
                with Simulation(scenario) as model:
                    model.step()


def test_the_pipelines_sample_message_is_accepted_and_lies_on_the_glare_map():
    ((_, text),) = blocks(ROOT / "docs/pipeline.md", "json")
    watch, network = watch_for(Scenario.load("glare"))
    _, reports = Schema(watch, network).read(Envelope, text.encode())
    assert watch.locate(reports)[0] >= 0


def test_the_commands_and_scripts_that_the_text_names_exist():
    known, text = typer.main.get_command(application()).commands, "\n".join(page.read_text() for page in PAGES)
    for name, rest in re.findall(r"`roadcast ([a-z][a-z-]*)([^`]*)`", text):
        options = {option for parameter in known[name].params for option in parameter.opts + parameter.secondary_opts}
        assert set(re.findall(r"--[a-z-]+", rest)) <= options, name
    scripts = set(re.findall(r"\b(?:benchmarks|scripts|tests|examples)/[\w/-]+\.\w+", text))
    assert [script for script in scripts if not (ROOT / script).exists()] == []


def test_every_link_leads_to_a_file_and_heading():
    def anchors(page):
        headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    broken = []
    for page in PAGES:
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, file, anchor))
    assert broken == []


def test_the_readme_lists_every_page_and_the_examples_page_every_example():
    for folder, pattern, index in (("docs", "*.md", "README.md"), ("examples", "*.[py][ya]*", "examples/README.md")):
        text = (ROOT / index).read_text()
        assert [file.name for file in (ROOT / folder).glob(pattern) if f"{file.name})" not in text] == []


def test_the_reference_has_every_table_that_the_code_declares():
    source = "".join(file.read_text() for file in ROOT.glob("roadcast/**/*.py"))
    declared = set(re.findall(r'recorder\.table\(\s*"(\w+)"', source))
    assert declared == set(re.findall(r"(?m)^## `(\w+)`", (ROOT / "docs/tables.md").read_text()))
