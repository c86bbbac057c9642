"""The side panel while nothing is selected: the chain from an event to what vehicles do about it."""

from collections import Counter

import numpy as np

from roadcast.base.arrays import Floats, Ints
from roadcast.cosim.arbiter import Stop
from roadcast.cosim.events import Event
from roadcast.viz.looks import USER_COLUMNS, Mark, clock_text, count, words
from roadcast.viz.panels import Block, Panel
from roadcast.viz.source import Source

_LATELY_S = 30.0
_MOST_LISTED = 3


def story_panel(source: Source, users: Floats) -> Panel:
    marks = users[:, USER_COLUMNS.index("marks")].astype(int)
    if source.mode == "attached":
        about = f"{count(len(users), 'vehicle')} reported lately. Each is drawn where it last said that it was."
        return {"title": source.scenario.name, "text": about, "blocks": [_monitor(source) | {"title": "The monitor"}]}
    blocks = [_world(source), _monitor(source), _radio(source, marks), _decisions(source, marks), _outcome(source)]
    return {"title": source.scenario.name, "text": source.scenario.description, "blocks": blocks}


def _name(event: Event) -> str:
    """Weather without a place has no shape on the map."""
    return words(event.kind) + ", everywhere" * (event.limits_sight and not event.place)


def _world(source: Source) -> Block:
    now, events = source.time_s, [event for event, _ in source.events()]
    active = [event for event in events if event.is_active(now)]
    coming = [event for event in events if event.start > now]
    rows = [[_name(event), f"since {clock_text(event.start)}"] for event in active[-_MOST_LISTED:]]
    rows += [[_name(event), f"from {clock_text(event.start)}"] for event in coming[:_MOST_LISTED]]
    calm = "No event." + " Pick one above and click a road." * (source.mode == "live")
    return {"title": "1  Something happens", "text": "" if rows else calm, "rows": rows, "colour": active and "event"}


def _monitor(source: Source) -> Block:
    block: Block = {"title": "2  The monitor alerts"}
    settings, now = source.scenario.monitor, source.time_s
    if not settings.enabled:
        return block | {"text": "The monitor is off."}
    rows = source.journal["alerts"].rows(now, now - max(settings.valid_s, 2 * settings.detector.window_s))
    latest = dict(zip(rows["alert"], zip(rows["change"], rows["cause"], rows["region"], strict=True), strict=True))
    standing = [(cause, region) for change, cause, region in latest.values() if change != "cleared"]
    if standing:
        causes = Counter(cause for cause, _ in standing)
        return block | {
            "rows": [[words(cause), count(regions, "region")] for cause, regions in causes.items()],
            "link": {"label": "Show the evidence", "select": {"region": standing[0][1]}},
            "colour": "alert",
        }
    if now < source.learnt_s and source.mode != "attached":
        until = clock_text(source.learnt_s)
        skip = {"label": f"Play fast until {until}", "select": {"hurry": True}}
        block["link"] = skip if source.mode == "live" and source.learnt_s > source.action_from_s else None
        return block | {"text": f"It learns what is normal until {until}, and raises no alert before."}
    if not len(source.journal["region_windows"].rows(now, now - _LATELY_S)):
        return block | {"text": "Too few reports reach it to judge any region."}
    return block | {"text": "No alert. It compares vehicles' reports with each region's baseline."}


def _radio(source: Source, marks: Ints) -> Block:
    block: Block = {"title": "3  Warnings spread by radio"}
    if not source.scenario.radio.enabled:
        return block | {"text": "The radio is off."}
    rows = source.journal["warning_receptions"].rows(source.time_s, source.time_s - _LATELY_S)
    warned = int(np.count_nonzero(marks & Mark.WARNED))
    if not (warned or len(rows)):
        return block | {"text": "No warning is on the air."}
    causes, hops = rows["cause"], rows["hops"]
    listed = [
        [words(cause), f"up to {count(int(hops[causes == cause].max()), 'hop')}"]
        for cause in sorted(set(causes))[:_MOST_LISTED]
    ]
    text = f"{count(warned, 'vehicle')} warned." if warned else "The last warning has ended."
    return block | {"text": text, "rows": listed, "colour": "warning"}


def _decisions(source: Source, marks: Ints) -> Block:
    now, block = source.time_s, {"title": "4  Each vehicle decides"}
    since_s = source.action_from_s - 1e-6
    takeovers, commands = (source.journal[table].rows(now, since_s) for table in ("takeovers", "commands"))
    command, value, vehicle = commands["command"], commands["value"], commands["vehicle"]
    wished = commands["reason"] != "released"
    counts = {
        "being asked to take over": int(np.count_nonzero(marks & Mark.TAKEOVER)),
        "take-overs": int(((takeovers["outcome"] == "taken over") & (takeovers["end_s"] <= now)).sum()),
        "alarms at junctions": len(source.journal["intersection_alarms"].rows(now, since_s)),
        "capped their speed": len(set(vehicle[wished & (command == "speed")])),
        "chose a way around": len(set(vehicle[wished & (command == "avoid")])),
        "pulled over": len(set(vehicle[(command == "stop") & (value == Stop.PULL_OVER)])),
        "made an emergency stop": len(set(vehicle[(command == "stop") & (value == Stop.EMERGENCY)])),
    }
    if not any(counts.values()):
        return block | {"text": "None has had to hand over, slow down, turn off or stop."}
    # A change of level or an action comes with a sentence, so it makes the better example.
    lately = wished & (commands["time_s"] > now - _LATELY_S)
    examples = [*vehicle[lately], *vehicle[lately & ((command == "level") | (command == "stop"))]]
    examples += [*source.journal["intersection_alarms"].rows(now, now - _LATELY_S)["vehicle"]]
    link = {"label": "Ask one of them why", "select": {"vehicle": examples[-1]}} if examples else None
    rows = [[label, f"{number:,}"] for label, number in counts.items() if number]
    return block | {"rows": rows, "link": link, "colour": "takeover"}


def _outcome(source: Source) -> Block:
    crashes, latest = source.journal["collisions"].rows(source.time_s), source.journal["timeline"].rows(source.time_s)
    impaired = latest["impaired_automated"][-1] if len(latest) else 0
    rows = [["automated, sensors impaired", f"{impaired:.0f}"], ["collisions", str(len(crashes))]]
    return {"title": "5  The outcome", "rows": rows, "colour": "alert" if len(crashes) else None}
