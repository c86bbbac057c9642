"""The Mesa `SolaraViz` app: Mesa's Reset, Play and Step, our settings, and the canvas."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import anywidget
import ipywidgets
import mesa
import solara
from mesa.visualization import SolaraViz
from solara.components.applayout import sidebar_portal

from roadcast.experiments.catalogue import built_in_scenarios
from roadcast.viz.subject import Message, Subject
from roadcast.viz.tab import Tab, Worker

_WEB = Path(__file__).parent / "web"
_SCRIPTS = ("camera.js", "ground.js", "traffic.js", "map.js", "panel.js", "page.js")
_RADIOS = {"80211p": "802.11p", "lte-v2x": "LTE-V2X", "simple": "simple", "off": "off"}
_NOTES = {
    "live": "A change starts the run again.",
    "playback": "This is the recording of a finished run. Pick a scenario to run one live.",
    "attached": "This shows a stand-alone monitor. Nothing is simulated here.",
}


def _web(*names: str) -> str:
    return "\n".join((_WEB / name).read_text("utf-8") for name in names)


class Canvas(anywidget.AnyWidget):
    # anywidget takes one module, so the scripts share its scope.
    _esm = _web(*_SCRIPTS)
    _css = _web("view.css")


class Session:
    """One tab, its canvas, and the values that its settings show."""

    def __init__(self, subject: Subject, opened: Worker | None) -> None:
        self.canvas = Canvas()
        self.controls: solara.Reactive[dict[str, Any]] = solara.reactive({})
        self.mode = solara.reactive("")
        self.first = subject
        self._opening: list[Message] = []
        self.tab = Tab(subject, self._to_page, opened)
        self.canvas.on_msg(lambda _, message, __: self._from_page(message))

    def change(self, overrides: dict[str, Any]) -> None:
        if any(self.controls.value.get(key) != value for key, value in overrides.items()):
            self.controls.value = self.controls.value | overrides
            self.tab.restart(replace(self.tab.subject, overrides={**self.tab.subject.overrides, **overrides}))

    def close(self) -> None:
        self.tab.close()
        self.canvas.close()

    def _from_page(self, message: Message) -> None:
        # The map may have come before the page was there, and a worker that compiles cannot send it again.
        if message.get("type") == "hello":
            for missed in self._opening:
                self.canvas.send(missed)
        self.tab.from_page(message)

    def _to_page(self, message: Message) -> None:
        if message["type"] in ("scene", "status"):
            self._opening = [*(kept for kept in self._opening if kept["type"] != message["type"]), message]
        buffer = message.pop("buffer", None)
        self.canvas.send(message, [buffer] if buffer else None)
        if message["type"] == "scene":
            self.mode.value = message["mode"]
            self.controls.value = message["controls"] if message["mode"] == "live" else {}


class ViewedModel(mesa.Model[Any, Any]):
    """Stands for the model in the tab's worker process. `SolaraViz` steps it, and makes a new one to reset."""

    def __init__(self, session: Session, reset: bool = True) -> None:
        super().__init__()
        self.session = session
        if reset:
            session.tab.restart()

    def step(self) -> None:
        self.session.tab.advance()
        # It runs on at the end of a run, as the slider or a setting may take it back.
        self.running = not self.session.tab.closed


@solara.component
def Picture(model: ViewedModel) -> None:
    solara.Div(children=[model.session.canvas])


@solara.component
def Share(label: str, session: Session, key: str) -> None:
    """It takes effect when the slider is let go."""
    percent = round(100 * session.controls.value[key])
    dragged = solara.use_reactive(percent)
    solara.Text(f"{label}: {dragged.value}%")
    slider = solara.v.Slider(
        v_model=dragged.value,
        on_v_model=dragged.set,
        step=5,
        hide_details=True,
        dense=True,
        class_=key.replace(".", "-"),
    )
    solara.v.use_event(slider, "change", lambda _, __, value: session.change({key: value / 100}))


@solara.component
def Settings(session: Session) -> None:
    first, values = session.first, session.controls.value
    own = getattr(first.source, "name", None) or Path(first.source).name or str(first.source)
    subjects = {name: Subject(name, apps=first.apps, services=first.services) for name in built_in_scenarios()}
    own += " (yours)" * (own in subjects and first.source != own)
    subjects = {own: first} | {name: subject for name, subject in subjects.items() if name != own}
    picked = solara.use_reactive(own, on_change=lambda name: session.tab.restart(subjects[name]))

    def set_radio(label: str) -> None:
        model = next(model for model in _RADIOS if _RADIOS[model] == label)
        session.change({"radio.enabled": False} if model == "off" else {"radio.enabled": True, "radio.model": model})

    solara.Select("Scenario", value=picked, values=list(subjects), dense=True)
    if values:
        Share("Connected", session, "fleet.connected")
        Share("Automated", session, "fleet.automated")
        radio = _RADIOS[values["radio.model"] if values["radio.enabled"] else "off"]
        solara.Select("Radio", value=radio, values=list(_RADIOS.values()), on_value=set_radio, dense=True)
        monitor = values["monitor.enabled"]
        solara.Switch(label="Monitor", value=monitor, on_value=lambda on: session.change({"monitor.enabled": on}))
        solara.InputInt("Seed", value=values["seed"], on_value=lambda seed: session.change({"seed": seed}))
    solara.Text(_NOTES.get(session.mode.value, ""), classes=["rc-note"])


@solara.component
def Viewer(subject: Subject, style: str, opened: list[Worker]) -> None:
    """It takes a worker from `opened` if one is left. The layout is ours: Solara's own one phones home in notebooks."""
    session = solara.use_memo(lambda: Session(subject, opened.pop() if opened else None), [])
    solara.use_effect(lambda: session.close, [])
    model = solara.use_memo(lambda: solara.reactive(ViewedModel(session, reset=False)), [])
    components = solara.use_memo(lambda: [(Picture, 0)], [])
    mesa_controls = sidebar_portal.use_portal()
    with solara.v.Html(tag="div", class_="rc-app", style_=style):
        solara.Style(_web("app.css"))
        with solara.v.Sheet(class_="rc-side", dark=True):
            solara.Div(children=mesa_controls, classes=["rc-transport"])
            with solara.Div(classes=["rc-settings"]):
                Settings(session)
            solara.Text("roadcast", classes=["rc-brand"])
        with solara.Div(classes=["rc-main"]):
            SolaraViz(model, components=components, model_params={"session": session}, play_interval=1, name="roadcast")


def notebook_widget(subject: Subject, height_px: int) -> Any:
    class View(ipywidgets.VBox):  # type: ignore[misc]
        def close(self) -> None:
            if contexts:
                contexts.pop().close()
            super().close()

    worker = Worker()
    try:
        worker.open(subject)
        worker.wait_until_accepted()
    except BaseException:
        worker.close()
        raise
    contexts: list[Any] = []
    box, context = solara.render(
        Viewer(subject, f"height: {height_px}px; --rc-size: 12px", [worker]), handle_error=False
    )
    contexts.append(context)
    return View([box])
