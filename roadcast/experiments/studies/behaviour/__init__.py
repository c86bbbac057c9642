"""Learns a cost from paths, and predicts on a map, and with --data in pedestrian scenes, that it has not seen."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from roadcast.agents.behaviour import LEARNERS, WALKING_FEATURES, Cost, Demonstration, Roads, Scene, max_entropy
from roadcast.agents.behaviour.max_entropy import Paths
from roadcast.base.errors import InputError
from roadcast.experiments.report.costs import compare_costs
from roadcast.experiments.report.page import Section
from roadcast.experiments.studies import Findings
from roadcast.experiments.studies.behaviour.drivers import KNOWN_COST, planners
from roadcast.maps.network import Network
from roadcast.maps.sources import sumo_tools_folder

_TRAINING_MAP, _UNSEEN_MAP = "game/DRT/osm.net.xml", "game/bs3d/bs.net.xml"
_FIRST_SEED = 1000
_NOT_TRACKS = ("h.txt", "license.txt", "licence.txt", "readme.txt")
_OF_THE_PAST = ("length", "off_line", "untrodden", "unusual_direction")


def run(out: Path, data: Path | None, quick: bool) -> Findings:
    """`path_error` is that of the pedestrians if there are any, and otherwise that of the map."""
    walking = [_pedestrians(data, out, quick)] if data else []
    known, unseen = (Roads(Network(sumo_tools_folder() / name)) for name in (_TRAINING_MAP, _UNSEEN_MAP))
    journeys = list(islice(planners(known.terrain, known.features, _FIRST_SEED), 200 if quick else 1000))
    recovery = _recover(known, journeys)
    costs = {name: learn(journeys[:400]) for name, learn in LEARNERS.items()}
    costs["max_entropy"].save(out / "route-cost.json")
    held_out = list(islice(planners(unseen.terrain, unseen.features, _FIRST_SEED + 1), 60 if quick else 400))
    text = (
        "Simulated drivers take the cheapest route under the known cost, each with a private view of every road. The "
        "cost is learnt in a district of Berlin and tested in Braunschweig. Map data (c) OpenStreetMap contributors."
    )
    on_map, section = compare_costs(costs | {"known_cost": Cost(weights=KNOWN_COST)}, held_out, "An unseen map", text)
    metrics = {**on_map, **{f"map_{name}": error for name, error in on_map.items()}, **recovery.metrics}
    if walking:
        metrics = {name: value for name, value in metrics.items() if name not in on_map} | dict(walking[0].metrics)
    metrics = {"tested_on": "pedestrians" if walking else "map", **metrics}
    return Findings(metrics, [*recovery.sections, section, *(each for found in walking for each in found.sections)])


def _recover(roads: Roads, trips: Sequence[Demonstration]) -> Findings:
    random, known = np.random.default_rng(_FIRST_SEED), Cost(weights=KNOWN_COST).vector(roads.names)
    cost = roads.features @ known
    drawn = [roads.journey(Paths(roads.terrain, cost, trip.path[0], trip.path[-1]).draw(random)) for trip in trips]
    learnt = max_entropy(drawn).vector(roads.names)
    metrics = {
        "cost_error": float(np.abs(roads.features @ learnt - cost).sum() / cost.sum()),
        "weight_error": float(np.abs(learnt / known - 1).mean()),
        "cost_correlation": float(np.corrcoef(roads.features @ learnt, cost)[0, 1]),
    }
    text = (
        f"{len(drawn)} routes are drawn from the maximum-entropy model itself, and the weights are "
        f"learnt back without rescaling. The costs of the turns are off by {metrics['cost_error']:.1%}."
    )
    table = pd.DataFrame({"feature": roads.names, "known": known, "learnt": learnt})
    return Findings(metrics, [Section("Recovering a known cost", text, table=table)])


def _pedestrians(data: Path, out: Path, quick: bool) -> Findings:
    found = sorted(path for path in data.rglob("*") if path.suffix.lower() in (".txt", ".csv"))
    files = [path for path in found if path.name.lower() not in _NOT_TRACKS]
    if len(files) < 2:
        raise InputError(f"{data} must be a folder with two or more pedestrian scenes: one to learn from, one to test")
    # The first two that share a data set's folder are the pair; any others are reported on besides.
    sets = [path.relative_to(data).parts[0] for path in files]
    files.sort(key=lambda path: -sets.count(path.relative_to(data).parts[0]))
    names = [str(path.relative_to(data)) for path in files]
    costs: dict[str, Cost] = {}
    metrics: dict[str, dict[str, float]] = {}
    sections = []
    for path, name in zip(files, names, strict=True):
        journeys = Scene.read(path).journeys(most=30 if quick else 250)
        if not journeys:
            raise InputError(f"nobody in {path} walks as far as 2 m")
        if not costs:
            costs = {learner: learn(journeys) for learner, learn in LEARNERS.items()}
            past = {feature: WALKING_FEATURES[feature] for feature in _OF_THE_PAST}
            costs["earlier_people_only"] = max_entropy(Scene.read(path).journeys(past, len(journeys)))
            costs["max_entropy"].save(out / "walking-cost.json")
            continue
        text = (
            f"Learnt from {names[0]}. A prediction knows the walker's start and goal and the other people's tracks; "
            "earlier_people_only knows only what happened before the walker set off. The shortest path is straight."
        )
        metrics[name], section = compare_costs(costs, journeys, f"Pedestrians in {name}", text)
        sections.append(section)
    return Findings({**metrics[names[1]], "learnt_from": names[0], "scene": names[1], "scenes": metrics}, sections)
