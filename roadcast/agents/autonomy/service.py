"""CLoAS in every automated vehicle of a run."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from roadcast.agents.autonomy import context
from roadcast.agents.autonomy.cloas import Cloas, Decision, Hysteresis
from roadcast.agents.autonomy.explanations import Change, explain
from roadcast.agents.autonomy.memory import FILE_NAME
from roadcast.agents.autonomy.settings import AutonomySettings
from roadcast.agents.autonomy.situation import CONTEXT_FACTORS, LEVELS, Situation
from roadcast.agents.autonomy.trips import TripLearning
from roadcast.agents.lookout import UNTIL_WITHDRAWN, Elsewhere, travel_speed, warnings_ahead
from roadcast.base.arrays import Floats, Ints, Keys, Rows
from roadcast.base.draws import key_of
from roadcast.cosim.recorder import TIME, VEHICLE, Column
from roadcast.v2x.behaviour import Context, Service
from roadcast.v2x.messages import Cause

_CAUSES = list(Cause)
_FIGURES = (*(f"{name}_{level}" for name in ("score", "posterior") for level in LEVELS), *CONTEXT_FACTORS)
_LISTEN_EVERY_S = 5.0
# Once a warning has lowered the level, warnings count as this many times nearer, so that slowing down lifts none.
_WARY = 3.0
_HEALTH_RECOVERY_S = 20.0  # a better self-test is believed at this pace; a worse one at once
_CONDITION_LASTS_S = 4.0
_UNHURRIED_S = 60.0  # the time that a driver gets when nothing presses


class _Warnings(NamedTuple):
    """For each vehicle, the warning that pulls its level down most."""

    weight: Floats
    reactions: Floats
    highest_level: Ints
    cause: Ints
    distance_m: Floats
    time_s: Floats


class Autonomy(Service):
    """Chooses each automated vehicle's level, and states it as a wish. The driver's service carries it out."""

    name = "autonomy"

    def __init__(self, settings: AutonomySettings, folder: Path | None = None) -> None:
        self.settings, self.folder = settings, folder
        self.cloas = Cloas(settings)
        self._hysteresis = Hysteresis(settings.margin, settings.dwell_s)
        self._responses = {cause: response for cause, response in settings.responses.items() if response}
        self._typical, self._proven_health = settings.weights.as_array(), context.recovered(self.cloas.least_health)
        self._met = bytearray()
        """The drivers' names, a line each. Their weights are drawn again when they are saved, to spare memory."""
        self._counts = dict.fromkeys(("level_decisions", "level_decisions_reused", "level_changes"), 0)

    def start(self, sim: Context) -> None:
        fleet = sim.fleet
        self._road_types = context.road_types(sim.network)
        self._elsewhere = Elsewhere()
        self._trips = TripLearning(sim, self.cloas)
        fleet.add_column("preference_weights", np.float64, 0.0, (6,))
        fleet.add_column("chosen_level", np.int64, -1)
        fleet.add_column("level_scores", np.float64, np.nan, (len(LEVELS),))
        fleet.add_column("levels_allowed", bool, False, (len(LEVELS),))
        fleet.add_column("road_condition", np.int64, 5)
        fleet.add_column("congestion", np.int64, 5)
        fleet.add_column("_trusted_health", np.float64, 1.0)
        fleet.add_column("_hysteresis", np.float64, Hysteresis.new_state(1)[0], (3,))
        fleet.add_column("_condition_seen_s", np.float64, 0.0)
        fleet.add_column("_level_reason", object, "")
        fleet.add_column("_wary", bool, False)
        self._table = sim.recorder.table(
            "level_changes",
            "Each vehicle's first choice of a level, and every change. `takeovers` tells when drivers followed.",
            time_s=TIME,
            vehicle=VEHICLE,
            from_level=Column(int, "The level chosen before; missing at the start of a trip."),
            to_level=Column(int, "The level chosen now; 0 is unassisted driving."),
            reason=Column(str, "`start`, `preference`, `all clear`, `warning: CAUSE` or `domain: WHAT`."),
            **{f"score_{level}": Column(float, f"OFtotal of level {level}.") for level in LEVELS},
            **{f"posterior_{level}": Column(float, f"Naive-Bayes posterior of level {level}.") for level in LEVELS},
            road_type=Column(int, "1 rural, 2 small urban, 3 urban, 4 urban with several lanes, 5 motorway."),
            road_condition=Column(int, "1 snow or ice, 2 poor visibility, 3 wet, 4 road works, 5 good."),
            congestion=Column(int, "From 1, a jam, to 5, an empty road."),
            warning_weight=Column(float, "The weight of the most pressing warning; 0 without one."),
            reused=Column(bool, "Whether the scores came from the case repository."),
            sentence=Column(str, "What the driver is told."),
        )

    def on_leave(self, sim: Context, rows: Rows) -> None:
        rows = rows[sim.fleet["chosen_level"][rows] >= 0]
        if len(rows):
            self._trips.end_trips(sim, rows)

    def step(self, sim: Context) -> None:
        fleet, periodic = sim.fleet, sim.clock.every(self.settings.period_s)
        self._trips.digest(sim)
        if sim.clock.every(_LISTEN_EVERY_S):
            self._listen(sim, np.flatnonzero(fleet.automated & fleet.on_road & fleet.connected))
        if periodic:
            rows = np.flatnonzero(fleet.automated)
        elif warned := [rows for hazard, rows in sim.v2x.hazards.received if hazard.cause in self._responses]:
            rows = np.unique(np.concatenate(warned))
        else:
            return
        rows = rows[fleet.automated[rows] & fleet.on_road[rows] & (fleet.edge[rows] >= 0)]
        if len(rows):
            self._decide(sim, rows, periodic)

    def finish(self, sim: Context) -> None:
        self._trips.digest(sim, last=True)
        names = self._met.decode().split("\n")[:-1]
        for name, weights in zip(names, self._draw_weights(sim, np.array([*map(key_of, names)])), strict=True):
            self.cloas.profiles.named.setdefault(name, weights)
        if self.folder:
            self.cloas.save(self.folder / FILE_NAME)

    def metrics(self) -> Mapping[str, float | None]:
        return {**self._counts, "trips_rated": self._trips.trips_rated}

    def _listen(self, sim: Context, rows: Rows) -> None:
        if len(rows):
            count, speed = sim.v2x.traffic_heard(rows)
            limit = sim.network.speed_limit[sim.fleet.edge[rows]].clip(min=1.0)
            sim.fleet["congestion"][rows] = context.congestion_levels(count, speed / limit)

    def _meet_drivers(self, sim: Context, rows: Rows) -> None:
        names, named = sim.fleet.names(rows), self.cloas.profiles.named
        drawn = self._draw_weights(sim, sim.fleet.key[rows])
        sim.fleet["preference_weights"][rows] = list(map(named.get, names, drawn))
        self._met += "".join(f"{name}\n" for name in names).encode()

    def _draw_weights(self, sim: Context, keys: Keys) -> Floats:
        if len(pool := self.cloas.profiles.pool):
            return pool.take((sim.draws.uniform("profile", keys) * len(pool)).astype(int), axis=0)
        weights = np.tile(self._typical, (len(keys), 1))
        noise = np.column_stack([sim.draws.normal("profile", keys, i) for i in range(3)])
        own = weights[:, 3:] * np.exp(self.settings.weight_spread * noise)
        weights[:, 3:] = own * self._typical[3:].sum() / own.sum(axis=1, keepdims=True).clip(min=1e-300)
        return weights

    def _decide(self, sim: Context, rows: Rows, periodic: bool) -> None:
        fleet, now = sim.fleet, sim.clock.now
        before = fleet["chosen_level"][rows]
        first = before < 0
        if first.any():
            self._meet_drivers(sim, rows[first])
            self._listen(sim, rows[first & fleet.connected[rows]])
        condition = self._road_condition(sim, rows)
        warnings = self._warnings(sim, rows, condition)
        recovery = periodic * self.settings.period_s / _HEALTH_RECOVERY_S
        health = np.minimum(fleet["sensor_health"][rows], fleet["_trusted_health"][rows] + recovery)
        if "lane_evidence" in fleet:
            health = np.fmin(health, fleet["lane_evidence"][rows])
        fleet["_trusted_health"][rows] = health
        # A level that was lost is taken again only on a clearly better self-test.
        proven = (health >= self._proven_health[:, None]) * np.array(LEVELS)[:, None]
        regained = np.where(first, 4, np.maximum(before, proven.max(axis=0)))
        decision = self.cloas.decide(
            Situation(
                self._road_types[fleet.edge[rows]],
                condition,
                fleet["congestion"][rows],
                fleet["preference_weights"].take(rows, axis=0),
                warnings.weight,
                warnings.reactions,
                np.minimum.reduce([warnings.highest_level, fleet.top_level[rows], regained]),
                health,
            )
        )
        standing = np.where(first, decision.level, before)
        level, state = self._hysteresis.settle(decision, standing, fleet["_hysteresis"][rows], now)
        fleet["chosen_level"][rows], fleet["_hysteresis"][rows] = level, state
        fleet["level_scores"][rows], fleet["levels_allowed"][rows] = decision.scores, decision.allowed
        new = self._trips.follow(sim, rows, decision, periodic)
        changed = np.flatnonzero(level != before)
        for i in changed.tolist():
            self._announce(sim, rows.item(i), i, before.item(i), decision, warnings)
        if "takeover_due_s" in fleet:
            self._grant_time(sim, rows, level, decision, warnings)
        if sim.clock.measuring:
            self._counts["level_decisions"] += int(new.sum())
            self._counts["level_decisions_reused"] += int((new & decision.reused).sum())
            self._counts["level_changes"] += int((~first[changed]).sum())

    def _grant_time(self, sim: Context, rows: Rows, level: Ints, decision: Decision, warnings: _Warnings) -> None:
        """The driver has until the warned area, unless the vehicle is out of its domain already."""
        fleet, due = sim.fleet, np.full(len(rows), np.inf)
        ours = np.flatnonzero((level < fleet.level[rows]) & (level <= fleet["level_cap"][rows]))
        if len(ours):
            fit = self.cloas.in_domain(decision.inputs)[ours, np.clip(fleet.level[rows[ours]] - 2, 0, 2)]
            granted = sim.clock.now + np.minimum(warnings.time_s[ours], _UNHURRIED_S) * fit
            due[ours] = np.minimum(fleet["takeover_due_s"][rows[ours]], granted)
        fleet["takeover_due_s"][rows] = due

    def _road_condition(self, sim: Context, rows: Rows) -> Ints:
        """A worse condition counts at once, and a better one when it has lasted."""
        fleet, before = sim.fleet, sim.fleet["road_condition"][rows]
        seen = context.road_conditions(fleet["visibility_m"][rows], fleet["grip"][rows], before, self.settings)
        fleet["_condition_seen_s"][rows[seen <= before]] = sim.clock.now
        lasted = sim.clock.now - fleet["_condition_seen_s"][rows] >= _CONDITION_LASTS_S
        condition = fleet["road_condition"][rows] = np.where(lasted, seen, np.minimum(seen, before))
        return condition

    def _warnings(self, sim: Context, rows: Rows, condition: Ints) -> _Warnings:
        """Also marks road works in `condition`."""
        count, settings = len(rows), self.settings
        distance, time = np.full((2, count), np.inf)
        found = _Warnings(np.zeros(count), np.ones((count, 3)), np.full(count, 4), np.full(count, -1), distance, time)
        pressure = np.zeros(count)
        speed, nearer = travel_speed(sim, rows), np.where(sim.fleet["_wary"][rows], _WARY, 1.0)
        reach = speed * nearer * (settings.full_weight_s + settings.horizon_s)
        for hazard, places, distance_m in warnings_ahead(sim, rows, self._responses, reach, self._elsewhere):
            response, time_s = self._responses[hazard.cause], distance_m / speed[places]
            early_s = np.maximum(time_s / nearer[places] - settings.full_weight_s, 0)
            urgency = 1 - early_s / max(settings.horizon_s, 1e-9)
            weight = np.clip(settings.warning_weight * min(hazard.danger, 1) * urgency, 0, 1)
            highest = np.where(early_s == 0, response.highest_level, 4)
            pull = weight * np.ptp(response.reactions) + 10 * (4 - highest)
            found.highest_level[places] = np.minimum(found.highest_level[places], highest)
            worse = pull > pressure[places]
            at = places[worse]
            pressure[at], found.weight[at], found.reactions[at] = pull[worse], weight[worse], response.reactions
            found.cause[at], distance[at], time[at] = _CAUSES.index(hazard.cause), distance_m[worse], time_s[worse]
            if hazard.cause == Cause.ROAD_WORKS:
                inside = places[distance_m == 0]
                condition[inside] = np.minimum(condition[inside], 4)
        return found

    def _announce(self, sim: Context, row: int, i: int, before: int, decision: Decision, warnings: _Warnings) -> None:
        """`i` is the vehicle's place in the decision."""
        fleet = sim.fleet
        level, top, held_by = fleet["chosen_level"].item(row), fleet.top_level.item(row), fleet["_level_reason"][row]
        states, health = decision.inputs.states[i].tolist(), decision.inputs.sensor_health[i]
        cause = _CAUSES[warnings.cause[i]] if warnings.cause[i] >= 0 else None
        change = Change(before, level, top, held_by, states[0], states[1], health, cause, warnings.distance_m[i])
        reason, sentence = explain(change, self.settings)
        if held_by:
            sim.arbiter.withdraw(row, held_by)
        fleet["_level_reason"][row] = reason if level < top else ""
        fleet["_wary"][row] = level < top and cause is not None
        if level < top:
            sim.arbiter.limit_level(row, level, UNTIL_WITHDRAWN, reason)
        figures = [*decision.scores[i].tolist(), *decision.posterior[i].tolist(), *states]
        self._table.add(
            time_s=sim.clock.now,
            vehicle=fleet.ids[row],
            from_level=before if before >= 0 else None,
            to_level=level,
            reason=reason,
            **dict(zip(_FIGURES, figures, strict=True)),
            warning_weight=warnings.weight.item(i),
            reused=decision.reused.item(i),
            sentence=sentence,
        )
