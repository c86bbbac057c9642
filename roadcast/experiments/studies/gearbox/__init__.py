"""A gearbox that learns its driver: the paper's nine models, and the tips that learning removes."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from roadcast.agents.gearbox.bench import drive
from roadcast.agents.gearbox.cycles import ROADS, Cycle, generate_cycle, read_cycle
from roadcast.agents.gearbox.drivers import STYLES
from roadcast.agents.gearbox.engine import Engine
from roadcast.agents.gearbox.logs import is_log, read_log
from roadcast.agents.gearbox.signals import Log, Signal
from roadcast.agents.gearbox.trees import wishes_of
from roadcast.base.errors import InputError
from roadcast.base.user_csv import write_csv
from roadcast.experiments.report.page import Section, new_figure
from roadcast.experiments.studies import Findings
from roadcast.experiments.studies.gearbox.tables import on_unseen_drives, score, with_the_papers_split

SEED = 2027  # the engine's constants were chosen on the cycles of seeds below 100
_DRIVER = "mixed"  # the one style that tips both ways, about three to one as in the paper


def run(out: Path, data: Path | None, quick: bool) -> Findings:
    if data and data.is_file() and is_log(data):
        parts = np.array_split(read_log(data), 16)
        return Findings(*_open_loop(out, parts, parts[:12], parts[12:]))
    roads, minutes = [*ROADS] * (2 if quick else 4), 5 if quick else 15
    cycles = [generate_cycle(road, 60 * minutes, SEED + number) for number, road in enumerate(roads)]
    known, unseen = cycles[: -len(ROADS)], cycles[-len(ROADS) :]
    unseen = _read_cycles(data) if data else unseen

    def logs(some: Sequence[Cycle]) -> list[Log]:
        return [drive(cycle, STYLES[_DRIVER], SEED).log for cycle in some]

    metrics, sections = _open_loop(out, logs(cycles), logs(known), logs(unseen))
    styles = [_DRIVER] if quick else [_DRIVER, "economical", "sporty"]
    loop = pd.DataFrame([row for style in styles for row in _closed_loop(style, known, unseen)])
    write_csv(loop, out / "closed_loop.csv")
    totals = loop[loop["unseen"]].groupby("style", sort=False).sum(numeric_only=True)
    totals["removed"] = 1 - totals["tips"] / totals["tips_without"].replace(0, np.nan)
    metrics |= {"interventions_removed": totals["removed"][_DRIVER]}
    metrics |= {f"interventions_removed_{style}": totals["removed"][style] for style in styles[1:]}
    text = (
        "The engine starts with nothing, learns while the known drives go by, and goes on learning on the unseen ones. "
        "Each drive is paired with the same drive without it. Every tip counts, also those that undo its shifts. "
        "The table sums the unseen drives."
    )
    table = totals.drop(columns=["unseen", "taken_over"]).reset_index()
    return Findings(metrics, [Section("In closed loop", text, _plot(loop), table), *sections])


def _read_cycles(data: Path) -> list[Cycle]:
    files = [data] if data.is_file() else sorted(path for path in data.iterdir() if path.suffix.lower() == ".csv")
    if not files:
        raise InputError(f"{data} holds no .csv drive cycle")
    return [read_cycle(file) for file in files]


def _open_loop(
    out: Path, every: list[Log], known: list[Log], unseen: list[Log]
) -> tuple[dict[str, Any], list[Section]]:
    paper, whole = with_the_papers_split(every, SEED), on_unseen_drives(known, unseen, SEED)
    engine = Engine(confirm=lambda: False)
    for log in known:
        for period in np.array_split(log, len(log) // 3000 + 1):
            engine.learn(period)
        engine.end_drive()
    assert engine.trees is not None
    deployed = score(partial(wishes_of, engine.trees), unseen, by_event=True)
    whole.loc[len(whole)] = {"method": "The deployed model", **deployed, "chosen": False}
    write_csv(paper, out / "paper_split.csv")
    write_csv(whole, out / "unseen_drives.csv")
    best, best_unseen = (table[table["chosen"]].iloc[0] for table in (paper, whole))
    metrics = {
        "samples": sum(map(len, every)),
        "tip_share": np.mean(np.concatenate(every)[:, Signal.TIP] != 0),
        "balanced_accuracy": best["balanced_accuracy"],
        "unseen_balanced_accuracy": best_unseen["balanced_accuracy"],
        "precision": best_unseen["event_precision"],
        "deployed_precision": deployed["event_precision"],
        "deployed_recall": deployed["event_recall"],
        "deployed_kb": engine.trees.nbytes / 1000,
    }
    leak = (
        "Samples are split 65:10:25 at random within each class, so a test sample's neighbours are in "
        "the training data. The chosen row is the best on the validation data. The paper's best is 0.9467, "
        "on other data."
    )
    fair = (
        "Event precision is the share of predicted shifts for which the driver did tip that way within 2 s, and event "
        "recall the share of tips that were foreseen. The deployed model is trained to act before the tip."
    )
    return metrics, [Section("The paper's split", leak, table=paper), Section("Unseen drives", fair, table=whole)]


def _closed_loop(style: str, known: Sequence[Cycle], unseen: Sequence[Cycle]) -> list[dict[str, Any]]:
    engine, rows = Engine(), []
    for number, cycle in enumerate([*known, *unseen]):
        plain = drive(cycle, STYLES[style], SEED)
        learnt = drive(cycle, STYLES[style], SEED, engine.deployed, engine.learn)
        engine.end_drive()
        rows.append(
            {"style": style, "cycle": cycle.name, "unseen": number >= len(known), "taken_over": engine.taken_over}
            | {
                "tips_without": plain.tips,
                "tips": learnt.tips,
                "own_shifts": learnt.own_shifts,
                "undone": learnt.undone,
            }
            | {"fuel_without_l": plain.fuel_l, "fuel_l": learnt.fuel_l}
        )
    return rows


def _plot(loop: pd.DataFrame) -> Figure:
    styles = loop.groupby("style", sort=False)
    figure = new_figure(columns=len(styles))
    for axes, (style, rows) in zip(figure.axes, styles, strict=True):
        number = np.arange(1, len(rows) + 1)
        axes.plot(number, rows["tips_without"], "o-", label="fixed map")
        axes.plot(number, rows["tips"], "s-", label="learning")
        axes.axvspan(number[rows["unseen"]][0] - 0.5, len(rows) + 0.5, color="0.92", zorder=0, label="unseen")
        axes.set(title=f"{style} driver", xlabel="drive", ylabel="tips", ylim=(0, None))
    figure.axes[0].legend(frameon=False)
    return figure
