"""A city of connected vehicles with everything on, against SUMO alone and a plain Mesa program on the same traffic.

Each side is a process of its own, and they take turns. The plain program is slow, so it runs in the last round only.
"""

import argparse

from _timing import median_s, plain_mesa, ratios, roadcast_run, sumo_alone

from roadcast import Scenario
from roadcast.experiments.yaml_input import build_settings, parse_override

VEHICLES_ON_3_KM = 2000


def city(vehicles: int, seconds: float, buildings: bool, overrides: list[str]) -> Scenario:
    """The area grows with the vehicles, so that their density stays the same."""
    size_m = 200 * round(15 * (vehicles / VEHICLES_ON_3_KM) ** 0.5)
    settings = {
        "map": {"kind": "grid", "size_m": size_m, "block_m": 200, "buildings": buildings},
        "demand": {"vehicles": vehicles},
        "duration": seconds,
        "step": 0.1,
        "radio": {"beacon_hz": 10},
    }
    return build_settings(Scenario, settings, dict(map(parse_override, overrides)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--vehicles", type=int, default=VEHICLES_ON_3_KM)
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument("--buildings", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--plain-mesa", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    options = parser.parse_args()
    scenario = city(options.vehicles, options.seconds, options.buildings, options.set)
    roadcast_run(city(200, 70, options.buildings, options.set))  # fills the kernel cache
    alone, ours = zip(*((sumo_alone(scenario), roadcast_run(scenario)) for _ in range(options.repeats)), strict=True)
    metrics = ours[-1].output["metrics"]
    print(*(f"{name} {metrics[name]:,}" for name in ("vehicles_peak", "frames_sent", "frames_received")), sep=", ")
    rounds = ", ".join(f"{cost.wall_s:.1f}" for cost in alone)
    print(f"{'SUMO alone':<12}{median_s(alone):>8.1f} s{alone[-1].peak_mb:>7.0f} MB   ({rounds})")
    print(f"{'roadcast':<12}{median_s(ours):>8.1f} s{ours[-1].peak_mb:>7.0f} MB   {ratios(ours, alone)} of SUMO alone")
    if options.plain_mesa:
        plain = plain_mesa(scenario)
        against = f"{plain.wall_s / median_s(ours):.1f}x of roadcast, with {plain.output['received']:,} receptions"
        print(f"{'plain Mesa':<12}{plain.wall_s:>8.1f} s{plain.peak_mb:>7.0f} MB   {against}")
        added = (plain.wall_s - median_s(alone)) / (median_s(ours) - median_s(alone))
        print(f"plain Mesa adds {added:.1f}x as much time to SUMO's as roadcast does")


if __name__ == "__main__":
    main()
