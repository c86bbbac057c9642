// Puts the page together, and passes messages between it and Python.

const SPEEDS = [[0.25, "¼×"], [1, "1×"], [2, "2×"], [5, "5×"], [10, "10×"], [1000, "max"]];
const TOOLS = [
  ["glare", "Glare", "Click a lane. The sun will stand straight ahead of its traffic."],
  ["fog", "Fog", "Click a road to lay fog on it."],
  ["breakdown", "Breakdown", "Click a road to make a car break down there."],
  ["unit", "Unit on/off", "Click a road-side unit, a green triangle, to switch it off or on."],
];
const INSPECT = "Click a vehicle to ask it why, or a road for its region. Drag to move, scroll to zoom.";
const NOTICE_MS = 9000, MOST_UNITS_WITH_REACH = 12;

const button = (label, onclick, properties = {}) => element("button", { onclick, ...properties }, label);

function download({ name, text }) {
  const href = URL.createObjectURL(new Blob([text], { type: "text/yaml" }));
  element("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}

class Page {
  tool = null;
  speed = 1;

  constructor(send) {
    this.send = send;
    this.canvas = element("canvas", { tabIndex: 0, ariaLabel: "Map" });
    this.map = new MapView(this.canvas, (x, y, within_m) => this.#click(x, y, within_m));
    for (const name of ["clock", "pace", "status", "notice", "hint", "legend", "panel", "charts"]) this[name] = div(`rc-${name}`);
    this.speeds = SPEEDS.map(([speed, label]) => button(label, () => this.#setSpeed(speed)));
    this.tools = TOOLS.map(([tool, label, title]) => button(label, () => this.#setTool(this.tool === tool ? null : tool), { title }));
    this.slider = element("input", { type: "range", step: 0.1, ariaLabel: "Time", className: "rc-playback" });
    this.slider.oninput = () => this.#seek();
    const bar = div("rc-bar-top", this.clock, div("rc-group rc-timed", ...this.speeds), this.pace, this.slider,
      div("rc-live", "Drop in", div("rc-group", ...this.tools), button("Save scenario", () => send({ type: "save" }),
        { title: "Download a scenario file that repeats this run, with what you dropped in" })));
    const zoom = div("rc-zoom", button("+", () => this.map.zoom(1.6), { ariaLabel: "Zoom in" }),
      button("−", () => this.map.zoom(1 / 1.6), { ariaLabel: "Zoom out" }),
      button("Whole map", () => this.map.scene && this.map.fit(this.map.scene.bounds)));
    const stage = div("rc-stage", this.canvas, div("rc-messages", this.status, this.notice), zoom, this.hint);
    this.root = div("rc-view", bar, stage, this.legend, this.panel, this.charts);
    this.root.page = this;
    this.root.onkeydown = (event) => event.key === "Escape" && (this.tool ? this.#setTool(null) : this.#select({}));
    // Mesa puts its components in a grid, which would take a drag for itself.
    for (const name of ["pointerdown", "mousedown", "touchstart"]) this.root.addEventListener(name, (event) => event.stopPropagation());
    this.#setTool(null);
    this.#press(this.speeds, SPEEDS, this.speed);
    this.#setStatus("Starting…");
    send({ type: "hello", speed: this.speed });
  }

  receive(message, buffers) {
    if (message.type === "scene") this.#showScene(message);
    if (message.type === "frame" && this.map.scene) this.#showFrame(message, buffers?.[0]);
    if (message.type === "status") this.#setStatus(message.text);
    if (message.type === "error") this.#setStatus(`${message.text}\nPress Reset, or change a setting, to start again.`, true);
    if (message.type === "file") download(message);
    if (message.type === "notice") {
      this.notice.textContent = message.text;
      clearTimeout(this.noticeTimer);
      this.noticeTimer = setTimeout(() => (this.notice.textContent = ""), NOTICE_MS);
    }
  }

  #showScene(scene) {
    for (const [name, colour] of Object.entries(scene.colours)) this.root.style.setProperty(`--rc-${name}`, colour);
    if (scene.units.length !== this.map.scene?.units.length) {
      this.map.hidden[scene.units.length > MOST_UNITS_WITH_REACH ? "add" : "delete"]("coverage");
    }
    this.root.dataset.mode = scene.mode;
    this.slider.max = scene.end_s;
    this.notice.textContent = "";
    this.seeking = false;
    this.map.setScene(scene);
    const regions = scene.regions.length, units = scene.units.length;
    const present = { buildings: scene.buildings.length, signals: scene.signals.length, walker: scene.paths.lines.length,
      units, coverage: units, normal: regions, tolerating: regions, alert: regions };
    this.legend.replaceChildren(...scene.legend.filter(([layer]) => present[layer] !== 0).map((entry) => this.#legendEntry(entry)));
  }

  #legendEntry([layer, symbol, colour, words]) {
    const { hidden } = this.map, sign = element("i", { className: `rc-sign-${symbol}`, style: `color: ${paint(colour)}` });
    const entry = element("button", { title: "Show or hide", ariaPressed: !hidden.has(layer) }, sign, words);
    entry.onclick = () => {
      if (!hidden.delete(layer)) hidden.add(layer);
      entry.ariaPressed = !hidden.has(layer);
      this.map.redraw(true);
    };
    return entry;
  }

  #showFrame(frame, bytes) {
    const { parts } = frame;
    const users = new Float64Array(bytes ? bytes.buffer.slice(bytes.byteOffset, bytes.byteOffset + bytes.byteLength) : 0);
    this.map.setFrame(frame, users);
    for (const name of ["clock", "pace"]) if (name in parts) this[name].textContent = parts[name];
    clearTimeout(this.paceTimer);
    this.paceTimer = setTimeout(() => (this.pace.textContent = ""), 2000);
    if ("status" in parts) this.#setStatus(parts.status);
    if (parts.panel) showPanel(this.panel, parts.panel, (what) => this.#select(what));
    if (parts.charts) refill(this.charts, parts.charts.map(chartOf));
    const sought = this.seeking;
    this.seeking = false;
    if (sought && sought !== this.slider.value) this.#seek();
    else if (!this.slider.matches(":active")) this.slider.value = frame.time_s;
  }

  // One request at a time, or a drag would queue hundreds.
  #seek() {
    if (this.seeking) return;
    this.seeking = this.slider.value;
    this.send({ type: "seek", time_s: this.slider.valueAsNumber });
  }

  #click(x, y, within_m) {
    const number = this.tool ? null : this.map.traffic.nearest(x, y, Math.max(0.8 * within_m, 3));
    if (number !== null) return this.#select({ number });
    this.send({ type: "click", tool: this.tool ?? "inspect", x, y, within_m });
    this.#setTool(null);
  }

  #select(what) { this.send({ type: "select", ...what }); }

  #setStatus(text, failed = false) {
    this.status.textContent = text;
    this.status.classList.toggle("rc-failed", failed);
  }

  #setSpeed(speed) {
    this.send({ type: "speed", speed: (this.speed = speed) });
    this.#press(this.speeds, SPEEDS, speed);
  }

  #setTool(tool) {
    this.tool = tool;
    this.hint.textContent = TOOLS.find(([name]) => name === tool)?.[2] ?? INSPECT;
    this.canvas.parentElement.classList.toggle("rc-armed", tool !== null);
    this.#press(this.tools, TOOLS, tool);
  }

  #press(buttons, choices, chosen) {
    buttons.forEach((each, i) => (each.ariaPressed = choices[i][0] === chosen));
  }
}

export default {
  render({ model, el }) {
    const receive = (message, buffers) => page.receive(message, buffers);
    model.on("msg:custom", receive);
    const page = new Page((message) => model.send(message));
    el.append(page.root);
    return () => {
      model.off("msg:custom", receive);
      page.map.close();
    };
  },
};
