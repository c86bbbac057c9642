"""The scenario's `intersections` key."""

from typing import Annotated, Literal

from pydantic import Field

from roadcast.base.settings import NonNegative, Positive, Settings, Share

Chance = Annotated[float, Field(gt=0, lt=1)]


class IntentionSettings(Settings):
    """The dynamic Bayesian network. The first four values are second-hand from Lefèvre et al.; the rest are ours."""

    compliance: Chance = 0.9
    """The chance that an intention which matches the expectation is kept."""
    defiance: Chance = 0.5
    """The chance that one which does not match it is kept."""
    course_persistence: Chance = 0.9
    """The chance that the intended course is kept from one beacon to the next."""
    critical_gap_s: Positive = 6.1
    """The gap that half of all drivers are expected to accept."""
    gap_spread_s: Positive = 1.0
    """The scale of the logistic curve around that."""
    straight_odds: Positive = 4.0
    """How much likelier going straight on is than any one turn, before any evidence."""
    late_braking: Positive = 5.2
    """Once stopping needs this many m/s2, half of those who mean to stop are taken to be braking."""
    braking_spread: Positive = 0.35
    """How far, in m/s2, a driver's braking strays from what the stop or the turn needs."""
    overshoot_m: NonNegative = 0.5
    """How far past the stop line a driver may mean to stop."""
    evidence_s: Positive = 1.0
    """Beacons within this time repeat each other, so together they weigh the particles as one does."""
    particles: int = Field(default=64, ge=8, le=2048)
    """For each vehicle that a vehicle follows."""


class CommitSettings(Settings):
    """The chance that it is safe to go now, for a vehicle that must give way. The defaults are our assumptions."""

    enabled: bool = False
    """Work it out, if `intersections.enabled`."""
    act: bool = True
    """Hold the vehicle at the line until the chance is high enough."""
    safe_enough: Share = 0.95
    """That chance."""
    patience_s: Positive = 60.0
    """The longest that a vehicle is held at one junction, so that vehicles cannot wait for each other for ever."""
    period_s: Positive = 0.2
    """How often it is worked out."""
    trajectories: int = Field(default=64, ge=8, le=4096)
    """The size of each vehicle's bundle."""
    acceleration: Positive = 1.8
    """How fast a vehicle expects to pull away, in m/s2."""
    acceleration_spread: NonNegative = 0.28
    """The standard deviation of that."""
    follower_braking: Positive = 3.0
    """A merge that makes the vehicle behind brake harder than this many m/s2 is not safe."""


class IntersectionSettings(Settings):
    """What connected vehicles do at junctions. Defaults that name no source are our assumptions."""

    enabled: bool = False
    """It needs a step of 0.2 s or less."""
    trigger: Literal["risk", "ttc"] = "risk"
    """What raises the alarm: a likely collision with a driver who defies the rules, or a short time to collision."""
    threshold: Chance = 0.55
    """The chance of such a collision that is worth an alarm. A false alarm costs threshold / (1 - threshold) misses."""
    margin_s: NonNegative = 0.0
    """Two vehicles are taken to collide unless one clears the conflict this long before the other reaches it."""
    ttc_s: Positive = 2.0
    """The time to collision that raises the alarm with `ttc`."""
    postpone: bool = True
    """With `risk`: wait for the next beacon while it may change the decision and waiting costs nothing."""
    negligible_cost: Share = 0.004
    """A cost of waiting up to this many collisions counts as zero. Under noise it is never exactly that."""
    action: Literal["brake", "warn", "none"] = "brake"
    """What an alarm does: the vehicle brakes, or its driver does after a reaction time, or it is only recorded."""
    braking: Positive = 7.0
    """The deceleration of an intervention, in m/s2."""
    brake_delay_s: NonNegative = 0.3
    """From the decision to full braking."""
    hold_s: Positive = 2.5
    """How long a vehicle keeps braking after its last alarm. The one at fault stays three times as long."""
    range_m: float = Field(default=100.0, ge=20, le=150)
    """How far before a junction vehicles are followed."""
    most_tracks: int = Field(default=24, ge=2, le=256)
    """How many vehicles one vehicle follows at one junction. Those that will be there soonest come first."""
    coast_s: Positive = 1.5
    """How long a vehicle that is no longer heard is still followed. Standard beacons are up to a second apart."""
    intention: IntentionSettings = IntentionSettings()
    """The model of drivers."""
    commit: CommitSettings = CommitSettings()
    """Commit or wait."""
