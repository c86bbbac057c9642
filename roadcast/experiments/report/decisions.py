"""The report's part on vehicles' decisions: totals, and a timeline for whichever vehicle the reader picks."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from roadcast.agents.threat.service import ACTIONS
from roadcast.experiments.report.page import Section, new_figure, render
from roadcast.experiments.results import Result

MOST_VEHICLES = 3000  # keeps the page to a few megabytes; those with the most decisions come first
_SPEED_POINTS = 80

type Story = list[tuple[float, str, str, str]]
"""Time, who speaks, what happened, and the figures behind it."""


def sections(result: Result) -> list[Section]:
    tables = {name: result.table(name) for name in _TELLERS if name in result.tables}
    told = Counter(vehicle for table in tables.values() for vehicle in table["vehicle"].tolist())
    if not told:
        return []
    stories: dict[str, Story] = {name: [] for name, _ in told.most_common(MOST_VEHICLES)}
    for name, table in tables.items():
        table = table[table["vehicle"].isin(stories)]
        for row in table.astype(object).where(table.notna(), None).to_dict("records"):
            stories[row["vehicle"]] += _TELLERS[name](row)
    measured = {name: table[table["time_s"] >= result.scenario.warmup] for name, table in tables.items()}
    totals = [_takeovers(measured["takeovers"])] if len(measured.get("takeovers", ())) else []
    if len(actions := measured.get("actions", pd.DataFrame())):
        counts = actions.groupby("action").vehicle.agg(times="size", vehicles="nunique").reset_index()
        text = f"Changes of action, by the method `{result.scenario.decisions.threat.method}`."
        totals.append(Section("Threat assessment", text, table=counts))
    return [*totals, _timelines(result, stories, len(told))]


def _takeovers(table: pd.DataFrame) -> Section:
    by_reason = table.groupby("reason").agg(
        requests=("vehicle", "size"),
        median_response_s=("response_s", "median"),
        minimum_risk_manoeuvres=("minimum_risk_s", "count"),
    )
    figure = new_figure(columns=2, height=2.6)
    when, how_long = figure.axes
    when.hist([table.time_s[table.reason == r] for r in by_reason.index], 30, stacked=True, label=list(by_reason.index))
    when.set(xlabel="time of the request (s)", ylabel="requests")
    for label in when.legend(fontsize="small").get_texts():
        label.set_parse_math(False)  # apps choose their own reasons
    how_long.hist(table.response_s, 30, color="#555555")
    how_long.set(xlabel="drivers' response time (s)")
    return Section("Take-overs", figure=figure, table=by_reason.reset_index())


def _timelines(result: Result, stories: dict[str, Story], of_vehicles: int) -> Section:
    names = sorted(stories, key=lambda name: (-len(stories[name]), name))
    vehicles = {name: {"id": name, "story": sorted(stories[name], key=lambda entry: entry[0])} for name in names}
    tracks = pd.read_parquet(
        result.folder / "trajectories.parquet",
        columns=["time_s", "vehicle", "speed", "level"],
        filters=[("vehicle", "in", names), ("kind", "==", 0)],
    )
    samples = tracks[["time_s", "speed", "level"]].to_numpy(float)
    for name, rows in tracks.groupby("vehicle").indices.items():
        track = samples[rows]
        keep = np.arange(len(track)) % -(-len(track) // _SPEED_POINTS) == 0
        keep[1:] |= track[1:, 2] != track[:-1, 2]
        keep[-1] = True
        vehicles[str(name)]["track"] = track[keep].round(1).tolist()
    text = "Pick a vehicle to see what it decided, when and why. Those with the most to tell come first."
    if of_vehicles > MOST_VEHICLES:
        text += f" This page holds {MOST_VEHICLES:,} of {of_vehicles:,}; the run's tables hold them all."
    return Section("One vehicle's decisions", text, html=render("timeline.html", vehicles=list(vehicles.values())))


def _level(row: dict[Any, Any]) -> Story:
    scores = ", ".join(f"level {level}: {row[f'score_{level}']:.3f}" for level in (2, 3, 4))
    more = (
        f"; warning weight {row['warning_weight']:.2f}" * bool(row["warning_weight"])
        + "; a reused case" * row["reused"]
    )
    return [(row["time_s"], "CLoAS", row["sentence"], f"scores of {scores}{more}")]


def _takeover(row: dict[Any, Any]) -> Story:
    story = [(row["time_s"], "driver", f"Asked to take over while {row['task']}.", row["reason"])]
    if row["minimum_risk_s"] is not None:
        story.append((row["minimum_risk_s"], "driver", "No answer in time: minimum-risk manoeuvre.", ""))
    if row["outcome"] == "taken over":
        return [*story, (row["end_s"], "driver", f"Took over after {row['response_s']:.1f} s.", "")]
    return [*story, (row["end_s"], "driver", f"The request ended: {row['outcome']}.", "")]


def _action(row: dict[Any, Any]) -> Story:
    utilities = {name.replace("_", " "): row[f"utility_{name}"] for name in ACTIONS}
    figures = "utility of " + ", ".join(
        f"{name}: {value:.1f}" for name, value in utilities.items() if value is not None
    )
    level = "" if row["threat_level"] is None else f"threat level {row['threat_level']:.2f}; "
    return [(row["time_s"], "threat", row["sentence"], level + figures)]


def _detour(row: dict[Any, Any]) -> Story:
    if row["outcome"] == "rerouted":
        return [(row["time_s"], "route", "Took a detour.", f"{row['extra_s']:.0f} s longer in free flow")]
    return [(row["time_s"], "route", f"Kept its route: {row['outcome'].replace('_', ' ')}.", "")]


def _fault(row: dict[Any, Any]) -> Story:
    figures = f"range {row['range_m']:,.0f} m" if row["part"] == "energy" else ""
    return [(row["time_s"], "truth", f"{row['part'].capitalize()}: {row['change']}.", figures)]


_TELLERS = {"faults": _fault, "level_changes": _level, "takeovers": _takeover, "actions": _action, "reroutes": _detour}
