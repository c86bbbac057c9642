import json
import subprocess
import sys

import msgpack
import pyagrum as gum
import pytest

from roadcast.agents.threat import UNDERWATER_RULES, CompiledDiagram, Diagram, Rule, Rules, RuleSystem
from roadcast.agents.threat.diagram import BUILT_IN
from roadcast.agents.threat.file_size import nodes_and_cells
from roadcast.base.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:pyagrum")

CALM_SEA = {
    **{"UOTL": "safe", "OD": "low", "OC": "slight", "ESD": "over_15_km", "EUASD": "over_15_km", "LT": "none"},
    **{"EMD": "over_130_m", "ML": "good", "YA": "none", "TA": "none", "SEC": "good"},
}


@pytest.fixture(scope="module")
def underwater():
    return CompiledDiagram(Diagram.load("underwater"), [*CALM_SEA, "EM"], ["TL", "EM"])


def test_the_underwater_diagram_and_the_rules_give_the_two_sequences_of_table_11(underwater):
    rules, belief, by_diagram, by_rules = RuleSystem(UNDERWATER_RULES, underwater.diagram), None, [], []
    for energy in ["enough", "enough", "lack", "lack", "dangerous", "dangerous"]:
        now = underwater.step({**CALM_SEA, "EM": energy}, belief)
        belief = now.belief
        by_diagram.append(underwater.diagram.actions[now.action[0]])
        by_rules.append(underwater.diagram.actions[rules.decide(now.posteriors).action[0]])
    assert by_diagram == ["continue"] * 4 + ["emergency_dump"] * 2
    assert by_rules == ["continue"] * 2 + ["emergency_dump"] * 4


def test_in_the_papers_case_of_a_steering_fault_both_surface_and_the_rules_say_why(underwater):
    now = underwater.step({**CALM_SEA, "SEC": "bad", "OD": "med", "EM": [0.2, 0.7, 0.1]})
    rules = RuleSystem(UNDERWATER_RULES, underwater.diagram)
    verdict = rules.decide(now.posteriors)
    assert (
        underwater.diagram.actions[now.action[0]] == underwater.diagram.actions[verdict.action[0]] == "emergency_dump"
    )
    explanation = rules.explain(now.posteriors, 0, verdict.rule[0])
    assert explanation.startswith("Rule 3 fired: P(TL=safe) is 0.2")
    assert explanation.endswith("P(EM=enough) is 0.20 < 0.3, so emergency_dump.")


def test_the_shipped_files_are_what_the_script_builds(tmp_path):
    subprocess.run([sys.executable, BUILT_IN.parents[3] / "scripts/build_diagrams.py", tmp_path], check=True)
    assert {p.name: p.read_text() for p in tmp_path.iterdir()} == {p.name: p.read_text() for p in BUILT_IN.iterdir()}


@pytest.mark.parametrize("suffix", ["bifxml", "BIFXML", "jgum", "bgum"])
def test_each_of_pyagrums_formats_is_read(tmp_path, suffix):
    gum.saveID(gum.loadID(str(BUILT_IN / "underwater.bifxml")), str(tmp_path / f"mine.{suffix}"))
    assert Diagram.load(tmp_path / f"mine.{suffix}").states == Diagram.load("underwater").states


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.pkl", "", "must end in"),
        ("a.bifxml", "", "not an influence diagram"),
        ("a.bifxml", "<BIF><NETWORK>", "not an influence diagram"),
        ("a.jgum", "{}", "not an influence diagram"),
        ("a.bgum", "text", "not an influence diagram"),
    ],
)
def test_a_file_that_is_no_diagram_is_refused(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        Diagram.load(tmp_path / name)


@pytest.mark.parametrize(
    ("arcs", "message"),
    [
        ("a->$u", "one decision node"),
        ("a0[2]->at[3]->$u<-*d", "same states"),
        ("b->a0->at->$u<-*d", "step before"),
        ("a0->at->$u; *d->at", "cannot depend on the decision"),
    ],
)
def test_a_diagram_that_cannot_be_filtered_is_refused_with_the_cause(arcs, message):
    with pytest.raises(InputError, match=message):
        Diagram.from_pyagrum(gum.fastID(arcs))


@pytest.mark.parametrize("suffix", ["bifxml", "jgum", "bgum"])
@pytest.mark.parametrize(("parents", "states"), [(40, "[2]"), (1, "[0.:1.:2000000000]")])
def test_a_small_file_of_huge_tables_is_refused_before_pyagrum_makes_them(
    tmp_path, monkeypatch, suffix, parents, states
):
    names = [f"n{number}x" for number in range(parents + 1)]
    stored = {"chance": [name + states for name in names], "decision": [], "utility": []}
    stored["parents"] = {names[0]: names[1:]}
    xml = "".join(f"<VARIABLE><NAME>{n}</NAME><PROPERTY>fast = {n}{states}</PROPERTY></VARIABLE>" for n in names)
    xml += f"<DEFINITION><FOR>{names[0]}</FOR>{''.join(f'<GIVEN>{n}</GIVEN>' for n in names[1:])}</DEFINITION>"
    contents = {
        "bifxml": f"<BIF><NETWORK>{xml}</NETWORK></BIF>".encode(),
        "jgum": json.dumps(stored).encode(),
        "bgum": bytes(8) + msgpack.packb(stored),
    }
    (path := tmp_path / f"huge.{suffix}").write_bytes(contents[suffix])
    monkeypatch.delattr(gum, "loadID")
    with pytest.raises(InputError, match="more cells than the limit"):
        Diagram.load(path)


@pytest.mark.parametrize("suffix", ["bifxml", "jgum", "bgum"])
def test_the_size_read_from_a_file_is_that_of_pyagrums_tables(tmp_path, suffix):
    source = gum.fastID("a{x|y|z}->b[2,5]->$u<-*d{go|stop}; c[0.0,1.5,3.0]->b; e{1|4|9}->b; f[7]->b; g[0.:1.:5]")
    gum.saveID(source, str(path := tmp_path / f"mine.{suffix}"))
    cells = sum(source.cpt(name).domainSize() for name in "abcefg") + source.utility("u").domainSize() + 2
    assert nodes_and_cells(path) == (8, cells)


def test_rules_must_fit_the_diagram(underwater):
    with pytest.raises(ValueError, match="not a condition"):
        Rule(when=["TL is safe"], then="continue")
    with pytest.raises(InputError, match="TL=calm"):
        RuleSystem(
            Rules(rules=[Rule(when=["P(TL=calm) > 0.5"], then="continue")], otherwise="replan"), underwater.diagram
        )
    with pytest.raises(InputError, match="'dive' is not one of"):
        RuleSystem(Rules(rules=UNDERWATER_RULES.rules, otherwise="dive"), underwater.diagram)
