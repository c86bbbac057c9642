"""Which vehicles are connected and automated, and how automation drives."""

from typing import Annotated

import numpy as np
from pydantic import Field

from roadcast.base.arrays import Rows
from roadcast.base.draws import Draws
from roadcast.base.settings import Settings, Share
from roadcast.cosim.fleet import Fleet, Kind


class DrivingStyle(Settings):
    headway_s: Annotated[float, Field(gt=0, le=10)]
    """The time gap to the vehicle ahead (SUMO's `tau`); never less than the step."""
    imperfection: Share
    """Random dawdling (SUMO's `sigma`)."""


class FleetSettings(Settings):
    """Below level 2 a vehicle drives as its SUMO type does. The styles of the higher levels are our assumptions."""

    connected: Share = 1.0
    """The share of all motor vehicles that have a radio."""
    automated: Share = 0.5
    """The share of all motor vehicles that are automated. They are drawn from the connected ones first."""
    level4: Share = 0.5
    """The share of the automated vehicles that are built for level 4. The others reach level 3."""
    level2_style: DrivingStyle = DrivingStyle(headway_s=1.3, imperfection=0.2)
    """How a vehicle drives at level 2."""
    level3_style: DrivingStyle = DrivingStyle(headway_s=1.1, imperfection=0.0)
    """How a vehicle drives at level 3."""
    level4_style: DrivingStyle = DrivingStyle(headway_s=1.0, imperfection=0.0)
    """How a vehicle drives at level 4."""

    def style(self, level: int) -> DrivingStyle | None:
        return {2: self.level2_style, 3: self.level3_style, 4: self.level4_style}.get(level)


def equip(fleet: Fleet, rows: Rows, settings: FleetSettings, draws: Draws) -> None:
    """One draw decides both shares, so a smaller share is always a subset of a larger one."""
    rows = rows[fleet.kind[rows] == Kind.MOTOR_VEHICLE]
    rank = draws.uniform("equipment", fleet.key[rows])
    fleet.connected[rows] = rank < settings.connected
    fleet.automated[rows] = automated = rank < settings.automated
    built_for = np.where(draws.uniform("top level", fleet.key[rows]) < settings.level4, 4, 3)
    fleet.level[rows] = fleet.top_level[rows] = np.where(automated, built_for, 0)
    fleet.attentive[rows] = ~automated
