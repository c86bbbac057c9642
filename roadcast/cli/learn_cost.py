"""`roadcast learn-cost`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from roadcast.cli._publish import publish
from roadcast.cli._shared import Out

_LEAST_JOURNEYS = 10
_TESTED_EVERY = 5


def command(
    paths: Annotated[Path, typer.Argument(help="A SUMO route file, or pedestrians' tracks.")],
    map_file: Annotated[Path | None, typer.Option("--map", metavar="FILE", help="The map of the routes.")] = None,
    learner: Annotated[Literal["max_entropy", "max_margin"], typer.Option(help="The learner.")] = "max_entropy",
    most: Annotated[int, typer.Option(min=_LEAST_JOURNEYS, help="The most journeys that are used.")] = 400,
    out: Out = None,
) -> None:
    """Learn what drivers or pedestrians avoid from the paths that they took, and write cost.json."""
    import numpy as np

    from roadcast.agents.behaviour import LEARNERS, Roads, Scene
    from roadcast.base.errors import InputError
    from roadcast.experiments.report.costs import compare_costs
    from roadcast.maps.network import Network
    from roadcast.maps.sources import prepare_roads

    for path in filter(None, (paths, map_file)):
        if not path.is_file():
            raise InputError(f"{path} is not a file")
    if map_file:
        journeys = list(Roads(Network(prepare_roads(map_file.resolve())[0])).read_routes(paths))
        journeys = [journeys[number] for number in np.random.default_rng(0).permutation(len(journeys))[:most]]
    elif ".xml" in paths.name.lower():
        raise InputError("routes need their map: give it with --map")
    else:
        journeys = Scene.read(paths).journeys(most=most)
    if len(journeys) < _LEAST_JOURNEYS:
        raise InputError(f"{paths} has {len(journeys)} journeys to learn from, and {_LEAST_JOURNEYS} are needed")
    with publish("learn-cost", out) as page:
        cost = LEARNERS[learner]([journey for number, journey in enumerate(journeys) if number % _TESTED_EVERY])
        cost.save(page.folder / "cost.json")
        text = "One journey in five is kept out of the learning, and tested on. The cost is in cost.json."
        errors, section = compare_costs({learner: cost}, journeys[::_TESTED_EVERY], paths.name, text)
        page.metrics |= {
            **errors,
            "journeys": len(journeys),
            **{f"weight_{name}": w for name, w in cost.weights.items()},
        }
        page.sections.append(section)
