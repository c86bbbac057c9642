import numpy as np
import pyagrum as gum
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadcast.agents.threat import CompiledDiagram, Diagram
from roadcast.base.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:pyagrum")


def random_diagram(rng):
    """Carried nodes, plain nodes, outcomes that the decision sways, and one or two utilities."""
    source = gum.InfluenceDiagram()
    carried = [f"c{i}" for i in range(rng.integers(0, 4))]
    now = [*(f"{name}t" for name in carried), *(f"p{i}x" for i in range(rng.integers(1, 6)))]
    rng.shuffle(now)
    before, outcomes = [f"{name}0" for name in carried], [f"o{i}x" for i in range(rng.integers(0, 3))]
    size = {name[:-1]: int(rng.integers(2, 4)) for name in now + outcomes}
    source.addDecisionNode(gum.LabelizedVariable("act", "", 3))
    density, order = rng.uniform(0.1, 0.6), before + now + outcomes
    for place, name in enumerate(order):
        source.addChanceNode(gum.LabelizedVariable(name, "", size[name[:-1]]))
        parents = [other for other in order[:place] if rng.random() < density][-3:]
        for parent in {*parents, *(["act"] * (name in outcomes)), *([f"{name[:-1]}0"] * (name[-1] == "t"))}:
            source.addArc(parent, name)
        shape = source.cpt(name).toarray().shape
        source.cpt(name)[:] = rng.dirichlet(np.ones(shape[-1]), shape[:-1])
    for number in range(rng.integers(1, 3)):
        name = f"u{number}x"
        source.addUtilityNode(gum.LabelizedVariable(name, "", 1))
        for parent in [*rng.choice(order, min(2, len(order)), replace=False), *["act"] * (number == 0)]:
            source.addArc(str(parent), name)
        source.utility(name).fillWith(rng.normal(0, 5, source.utility(name).domainSize()).tolist())
    return source, now


def unrolled_answer(source, history, asked):
    """pyAgrum's junction tree on the network unrolled over all steps, with the decision as a root."""
    names = [name for name in source.names() if not source.isUtilityNode(source.idFromName(name))]
    before = [name for name in names if name.endswith("0") and f"{name[:-1]}t" in names]

    def at(name, step):
        return f"{name[:-1]}t@{step - 1}" if name in before else f"{name}@{step}"

    copies = [(name, 1) for name in before]
    copies += [(name, step) for step in range(1, len(history) + 1) for name in names if name not in before]
    net = gum.BayesNet()
    for name, step in copies:
        net.add(gum.LabelizedVariable(at(name, step), "", source.variable(name).domainSize()))
    for name, step in copies:
        if source.isDecisionNode(source.idFromName(name)):
            net.cpt(at(name, step)).fillWith(1).normalize()
            continue
        for parent in source.cpt(name).names[1:]:
            net.addArc(at(parent, step), at(name, step))
        net.cpt(at(name, step))[:] = source.cpt(name).toarray()
    last, decision = len(history), next(n for n in names if source.isDecisionNode(source.idFromName(n)))
    evidence = {at(name, step): list(values) for step, seen in enumerate(history, 1) for name, values in seen.items()}
    utilities = np.zeros(source.variable(decision).domainSize())
    for action in range(len(utilities)):
        for name in set(source.names()) - set(names):
            table = source.utility(name)
            free = [parent for parent in table.names[1:] if parent != decision]
            inference = gum.LazyPropagation(net)
            inference.setEvidence({**evidence, at(decision, last): action})
            inference.addJointTarget({at(parent, last) for parent in free})
            joint = inference.jointPosterior({at(parent, last) for parent in free})
            for cell in np.ndindex(*(source.variable(parent).domainSize() for parent in free)):
                place = dict(zip(free, cell, strict=True)) | ({decision: action} if decision in table.names else {})
                chance = joint[{at(parent, last): state for parent, state in zip(free, cell, strict=True)}]
                utilities[action] += chance * table[place | {name: 0}]
    inference = gum.LazyPropagation(net)
    inference.setEvidence(evidence)
    return utilities, {name: inference.posterior(at(name, last)).toarray() for name in asked}


def assert_equal_to_pyagrum(source, now, observed, rng, steps=3):
    diagram = Diagram.from_pyagrum(source)
    short = {name: name if name in diagram.tables else name[:-1] for name in now}
    compiled = CompiledDiagram(diagram, [short[name] for name in observed], short.values())
    history, belief = [], None
    for _ in range(steps):
        seen = {name: rng.uniform(0.01, 1, (2, source.variable(name).domainSize())) for name in observed}
        history.append({name: values for name, values in seen.items() if rng.random() < 0.8})
        result = compiled.step({short[name]: values for name, values in history[-1].items()}, belief)
        belief = result.belief
    last_vehicle = [{name: values[-1] for name, values in seen.items()} for seen in history]
    utilities, posteriors = unrolled_answer(source, last_vehicle, now)
    np.testing.assert_allclose(result.utilities[-1], utilities, rtol=0, atol=1e-9)
    for name in now:
        np.testing.assert_allclose(result.posteriors[short[name]][-1], posteriors[name], rtol=0, atol=1e-9)


@given(st.integers(0, 10**6), st.integers(1, 4))
def test_random_diagrams_give_pyagrums_exact_answer_on_the_unrolled_network(seed, steps):
    rng = np.random.default_rng(seed)
    source, now = random_diagram(rng)
    assert_equal_to_pyagrum(source, now, [name for name in now if rng.random() < 0.6], rng, steps)


@pytest.fixture
def small():
    gum.initRandom(1)
    source = gum.fastID("a0{x|y}->at{x|y}->seen{p|q}; at->after->$u; *act{go|stop}->after")
    return CompiledDiagram(Diagram.from_pyagrum(source), ["seen"], ["a"])


def test_a_state_name_is_the_same_as_a_certain_likelihood(small):
    by_name, by_number = small.step({"seen": ["q", "p"]}), small.step({"seen": [[0, 3], [1, 0]]})
    np.testing.assert_allclose(by_name.posteriors["a"], by_number.posteriors["a"])
    assert not np.allclose(*by_name.posteriors["a"])


def test_a_fleet_larger_than_one_batch_gets_each_vehicles_own_answer(small):
    evidence = np.random.default_rng(0).uniform(size=(200_000, 2))
    np.testing.assert_allclose(small.step({"seen": evidence}).belief[-1], small.step({"seen": evidence[-1]}).belief[0])


@pytest.mark.parametrize(
    ("evidence", "message"),
    [
        ({"seen": "r"}, "no state 'r'"),
        ({"sen": "p"}, "not one of the observed"),
        ({"seen": [1, 2, 3]}, "for each of p, q"),
        ({"seen": [np.nan, 1]}, "0 or more"),
        ({"seen": [0, 0]}, "impossible"),
    ],
)
def test_bad_evidence_is_named(small, evidence, message):
    with pytest.raises(InputError, match=message):
        small.step(evidence)


def test_what_follows_the_decision_cannot_be_observed(small):
    with pytest.raises(InputError, match="depends on the decision"):
        CompiledDiagram(small.diagram, ["after"])


def test_a_diagram_too_dense_for_exact_inference_is_refused():
    pairs = [f"r{a}x->s{a}y{b}x<-r{b}x" for a in range(24) for b in range(a)][:270]
    diagram = Diagram.from_pyagrum(gum.fastID(";".join([*pairs, "r0x->$u<-*d"]), 3))
    with pytest.raises(InputError, match="too dense"):
        CompiledDiagram(diagram, [name for name in diagram.tables if name.startswith("s")])
