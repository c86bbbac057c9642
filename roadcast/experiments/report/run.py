"""A run's `report.html`."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from pydantic import BaseModel

from roadcast.base.collector import collection_paused
from roadcast.base.errors import InputError
from roadcast.cosim.events import Obstruction
from roadcast.experiments.report import awareness, decisions, intersections, monitor, radio
from roadcast.experiments.report.cells import readable
from roadcast.experiments.report.map import draw_map
from roadcast.experiments.report.page import PALETTE, Section, new_figure, write_page
from roadcast.experiments.results import HEADLINES, REPORT, Result

_MOST_ROWS = 50
_TOPICS = (monitor, radio, decisions, awareness, intersections)


@collection_paused()
def write_run_report(result: Result) -> None:
    if "timeline" not in result.tables:
        raise InputError(f"{result.folder} holds no run of a scenario, so there is no report to draw")
    scenario = result.scenario
    topics = [section for topic in _TOPICS for section in topic.sections(result)]
    sections = [_overview(result), _map(result), _levels(result), *topics, *_safety_and_delay(result), *_basis(result)]
    facts = [f"{scenario.duration:g} s in steps of {scenario.step:g} s", f"seed {scenario.seed}"]
    facts += [f"{scenario.fleet.connected:.0%} connected", f"{scenario.fleet.automated:.0%} automated"]
    write_page(result.folder / REPORT, scenario.name, sections, ", ".join(facts + ["passive"] * scenario.passive))


def _overview(result: Result) -> Section:
    scenario, metrics = result.scenario, result.metrics
    notes = [scenario.description]
    if result.status != "finished":
        notes.append(f"This run is not complete ({result.status}). It had reached {result.summary['simulated_s']:g} s.")
    if scenario.warmup:
        notes.append(f"The figures leave out the first {scenario.warmup:g} s.")
    placed = set(result.table("obstacles")["event"])
    for number, event in enumerate(scenario.events):
        puts_something = isinstance(event, Obstruction) and getattr(event, "closes_lane", True)
        if puts_something and f"{event.kind}#{number}" not in placed:
            notes.append(f"Event {number} ({event.kind}) put nothing on the road: it found no gap, or only one lane.")
    rows = [(label, metrics[name], name) for name, label in HEADLINES.items() if name in metrics]
    return Section("What happened", "\n\n".join(notes), table=pd.DataFrame(rows, columns=["", "value", "metric"]))


def _map(result: Result) -> Section:
    events = [
        f"{event.kind.replace('_', ' ')} from {event.start:g} s to {f'{event.end:g} s' if event.end else 'the end'}"
        for event in result.scenario.events[:_MOST_ROWS]
    ]
    text = f"Events: {'; '.join(events)}." if events else "The scenario has no events."
    return Section("Where", text, draw_map(result))


def _shade_events(axes: Axes, result: Result) -> None:
    spans = {(event.start, event.end or result.scenario.duration or 0.0) for event in result.scenario.events}
    for start, end in sorted(spans):
        axes.axvspan(start, end, color=PALETTE[1], alpha=0.12, linewidth=0, zorder=0)


def _levels(result: Result) -> Section:
    timeline = result.table("timeline")
    exposed = bool(timeline["impaired"].any())
    figure = new_figure(rows=1 + exposed, height=2.6 * (1 + exposed), share_x=True)
    time, levels = timeline["time_s"], timeline[["level4", "level3", "level2"]]
    counts = [*levels.to_numpy().T, timeline["vehicles"] - levels.sum(axis=1)]
    labels, colours = ("level 4", "level 3", "level 2", "manual"), (PALETTE[0], PALETTE[5], PALETTE[1], "#cfd4d9")
    figure.axes[0].stackplot(time, *counts, labels=labels, colors=colours)
    figure.axes[0].set_ylabel("vehicles on the road")
    if exposed:
        axes = figure.axes[1]
        axes.plot(time, timeline["impaired"], color=PALETTE[6], linewidth=1, label="at any level")
        axes.fill_between(time, timeline["impaired_automated"], color=PALETTE[3], linewidth=0, label="at level 3 or 4")
        axes.set_ylabel("automated vehicles\nwith impaired sensors")
    for axes in figure.axes:
        _shade_events(axes, result)
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    figure.axes[-1].set_xlabel("time (s)")
    text = "At levels 3 and 4 the driver is not watching, so what the sensors miss is not braked for."
    return Section("Levels of autonomy", text + " Shading marks the events." * bool(result.scenario.events), figure)


def _safety_and_delay(result: Result) -> Iterator[Section]:
    scenario, timeline, trips = result.scenario, result.table("timeline"), result.table("trips")
    figure = new_figure(columns=3, height=2.8)
    speed, braking, delay = figure.axes
    speed.plot(timeline["time_s"], timeline["mean_speed"], linewidth=1)
    speed.set(xlabel="time (s)", ylabel="mean speed (m/s)", ylim=(0, None))
    braking.hist(result.table("hard_brakings")["time_s"], bins=22, range=(0, scenario.duration or 1))
    braking.set(xlabel="time (s)", ylabel="hard brakings", ylim=(0, max(braking.get_ylim()[1], 1)))
    measured = trips[~(trips["depart_s"] < scenario.warmup) | (trips["outcome"] == "unfinished")]
    delay.hist(measured["delay_s"] + measured["depart_delay_s"], bins=30)
    delay.set(xlabel="delay (s)", ylabel="trips")
    for axes in (speed, braking):
        _shade_events(axes, result)
    text = (
        f"Braking is hard above {scenario.record.hard_braking:g} m/s². A trip's delay is the time that it lost against "
        "its own free speed, plus its wait to enter. Unfinished trips count with their delay so far."
    )
    yield Section("Safety and delay", text, figure)
    if not (collisions := result.table("collisions")).empty:
        text = f"The first {_MOST_ROWS} of {len(collisions)}." if len(collisions) > _MOST_ROWS else ""
        yield Section("Collisions", text, table=collisions.head(_MOST_ROWS).drop(columns=["x", "y"]))


def _basis(result: Result) -> Iterator[Section]:
    scenario = result.scenario
    columns = ["key", "value", "meaning"]
    assumed = [row for key in ("events", "sensors", "fleet") for row in _settings(getattr(scenario, key), key)]
    assumed += _settings(scenario.decisions.driver, "decisions.driver")
    text = (
        "The results rest on these values. They are assumptions unless a source is named, so vary them before drawing "
        "a conclusion. One run is one draw: compare over several seeds."
    )
    yield Section("Assumed parameters", text, table=pd.DataFrame(assumed, columns=columns))
    yield Section("All settings", table=pd.DataFrame(_settings(scenario, ""), columns=columns), folded=True)
    yield Section(
        "All metrics",
        table=pd.DataFrame(result.metrics.items(), columns=["metric", "value"], dtype=object),
        folded=True,
    )


def _settings(value: Any, key: str, meaning: str = "") -> Iterator[tuple[str, str, str]]:
    if isinstance(value, BaseModel):
        for name, field in type(value).model_fields.items():
            yield from _settings(getattr(value, name), f"{key}.{name}".lstrip("."), field.description or "")
    elif isinstance(value, tuple | list) and value and isinstance(value[0], BaseModel):
        for number, item in enumerate(value[:_MOST_ROWS]):
            yield from _settings(item, f"{key}.{number}")
    elif isinstance(value, dict):
        for name, item in value.items():
            yield from _settings(item, f"{key}.{name}", meaning)
    elif value is not None and value != ():
        text = ", ".join(map(readable, value)) if isinstance(value, tuple | list) else readable(value)
        yield key, text[:120], " ".join(meaning.replace("`", "").split())
