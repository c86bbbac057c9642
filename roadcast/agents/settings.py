"""The scenario's `decisions` key."""

from roadcast.agents.autonomy.settings import AutonomySettings
from roadcast.agents.caution import CautionSettings
from roadcast.agents.driver import DriverSettings
from roadcast.agents.gearbox.service import GearboxSettings
from roadcast.agents.heeding import HeedingSettings
from roadcast.agents.prediction.cut_in import CutInSettings
from roadcast.agents.rerouting import ReroutingSettings
from roadcast.agents.threat.settings import ThreatSettings
from roadcast.base.settings import InputPath, Settings


class DecisionSettings(Settings):
    """What each vehicle decides for itself."""

    autonomy: AutonomySettings = AutonomySettings()
    """The choice of a level of automation (CLoAS)."""
    driver: DriverSettings = DriverSettings()
    """Attention and take-overs."""
    threat: ThreatSettings = ThreatSettings()
    """Whether to continue, re-route, pull over or stop at once."""
    caution: CautionSettings = CautionSettings()
    """Speed in poor visibility and on slippery roads."""
    heeding: HeedingSettings = HeedingSettings()
    """Slowing for warnings of stopped and hard-braking vehicles."""
    rerouting: ReroutingSettings = ReroutingSettings()
    """Detours around warned areas."""
    route_cost: InputPath | None = None
    """A file from `roadcast learn-cost`. Detours are planned with that cost, in place of travel time."""
    cut_in: CutInSettings = CutInSettings()
    """Opening a gap for a vehicle that is about to cut in."""
    gearbox: GearboxSettings = GearboxSettings()
    """Gearboxes that learn their drivers."""
