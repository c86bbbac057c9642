"""How well learnt costs predict journeys that they were not learnt from."""

from collections.abc import Mapping, Sequence

import pandas as pd
from scipy.stats import sem

from roadcast.agents.behaviour import Cost, Demonstration, path_errors, shortest_path_errors
from roadcast.agents.behaviour.evaluation import predicted_line, shortest_line, true_line
from roadcast.experiments.report.page import Section, new_figure

_EXAMPLES = 4


def compare_costs(
    costs: Mapping[str, Cost], journeys: Sequence[Demonstration], title: str, text: str
) -> tuple[dict[str, float], Section]:
    """The first cost's error is `path_error`, and the figure shows its paths."""
    errors = {name: path_errors(journeys, cost) for name, cost in costs.items()}
    shortest, first = shortest_path_errors(journeys), next(iter(costs))
    metrics: dict[str, float] = {"path_error": errors[first].mean(), "shortest_path_error": shortest.mean()}
    metrics |= {f"{name}_path_error": own.mean() for name, own in errors.items() if name != first}
    rows = [
        {
            "cost": name,
            "error (m)": own.mean(),
            "gain (m)": (shortest - own).mean(),
            "standard error": sem(shortest - own),
        }
        | costs[name].weights
        for name, own in errors.items()
    ]
    figure = new_figure(1, _EXAMPLES, height=2.8)
    for axes, journey in zip(figure.axes, journeys[:: max(len(journeys) // _EXAMPLES, 1)], strict=False):
        predicted = predicted_line(journey, journey.features @ costs[first].vector(journey.names))
        for line, style in ((true_line(journey), "-"), (predicted, "--"), (shortest_line(journey), ":")):
            axes.plot(*line.T, style)
        axes.set_aspect("equal", "datalim")
    figure.legend(
        figure.axes[0].lines, ["taken", first, "shortest"], loc="outside upper center", ncols=3, frameon=False
    )
    text += (
        f"\n\nThe error is the mean distance between the predicted path and the one taken, over {len(journeys)} "
        "journeys. The gain is over the shortest path. The other columns are the weights."
    )
    table = pd.DataFrame([*rows, {"cost": "shortest path", "error (m)": shortest.mean()}])
    return metrics, Section(title, text, figure, table)
