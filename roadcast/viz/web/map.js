// The map's canvas. It draws only while something changes.

class MapView {
  camera = new Camera();
  traffic = new Traffic();
  hidden = new Set();
  scene = null;
  parts = {};
  ratio = 1; // device pixels for each of the camera's
  draws = 0;
  #ground = new Ground();
  #tracking = false;
  #fitted = null;
  #waiting = 0;

  constructor(canvas, onClick) {
    this.canvas = canvas;
    this.pen = canvas.getContext("2d", { alpha: false });
    this.observer = new ResizeObserver(() => this.#resize());
    this.observer.observe(canvas);
    listenForGestures(canvas, this.camera, {
      pan: (dx, dy) => {
        this.camera.x -= dx / this.camera.scale;
        this.camera.y += dy / this.camera.scale;
        [this.#tracking, this.#fitted] = [false, null];
        this.redraw();
      },
      zoom: (...how) => this.zoom(...how),
      click: (px, py) => this.scene && onClick(this.camera.mapX(px), this.camera.mapY(py), 10 / this.camera.scale),
    });
  }

  setScene(scene) {
    const sameMap = String(scene.bounds) + scene.focus === String(this.scene?.bounds) + this.scene?.focus;
    [this.scene, this.parts, this.traffic] = [scene, {}, new Traffic()];
    if (!sameMap) this.fit(scene.focus);
    this.redraw(true);
  }

  setFrame(frame, users) {
    const { parts } = frame, followed = parts.followed?.number;
    if (followed !== undefined && followed !== this.parts.followed?.number) {
      this.#tracking = true;
      this.zoom(Math.max(1, this.camera.height / 520 / this.camera.scale));
    }
    if (parts.region != null) this.#bringIntoView(boundsOf(this.scene.regions[parts.region].flat()));
    Object.assign(this.parts, parts);
    // A little longer than the time to the next frame, so that nothing halts in between.
    if (frame.glide_s || frame.time_s !== this.time_s || !this.traffic.users.length) {
      this.traffic.take(users, 1250 * frame.glide_s, frame.hops, performance.now());
    }
    this.time_s = frame.time_s;
    this.redraw(["states", "events", "off", "region"].some((key) => key in parts));
  }

  fit(bounds) {
    [this.#fitted, this.#tracking] = [bounds, false];
    this.camera.fit(bounds);
    this.redraw(true);
  }

  zoom(...how) {
    this.#fitted = null;
    this.camera.zoom(...how);
    this.redraw();
  }

  redraw(ground = false) {
    this.#ground.stale ||= ground;
    this.#waiting ||= requestAnimationFrame(() => this.#draw(performance.now()));
  }

  close() {
    this.observer.disconnect();
    cancelAnimationFrame(this.#waiting);
  }

  #bringIntoView([left, bottom, right, top]) {
    const { camera } = this, x = (left + right) / 2, y = (bottom + top) / 2;
    const seen = camera.screenX(right) > 0 && camera.screenX(left) < camera.width
      && camera.screenY(bottom) > 0 && camera.screenY(top) < camera.height;
    if (!seen) [camera.x, camera.y, this.#fitted] = [x, y, null];
  }

  #resize() {
    const { canvas, camera } = this;
    // Everything grows with the screen, so that it carries on a projector.
    const boost = Math.min(Math.max(canvas.clientHeight / 560, 1), 2);
    this.ratio = devicePixelRatio * boost;
    [camera.width, camera.height] = [Math.max(canvas.clientWidth, 1) / boost, Math.max(canvas.clientHeight, 1) / boost];
    [canvas.width, canvas.height] = [Math.round(camera.width * this.ratio), Math.round(camera.height * this.ratio)];
    if (this.#fitted) camera.fit(this.#fitted);
    this.redraw(true);
  }

  #draw(now) {
    this.#waiting = 0;
    if (!this.scene) return;
    const { pen, traffic, hidden, camera } = this, moving = traffic.glide(now);
    const pose = traffic.poseOf(this.parts.followed?.number);
    if (pose && this.#tracking) [camera.x, camera.y] = pose;
    const stretched = this.#ground.show(pen, this, now);
    if (!hidden.has("signals") && camera.scale > 0.45) this.#signals();
    if (pose) this.#followed(pose, this.parts.followed);
    if (!hidden.has("hops")) traffic.drawHops(pen, this, now);
    if (!hidden.has("units")) this.#units();
    drawFlags(pen, [...this.#flags(), ...traffic.drawUsers(pen, this)], this.scene.colours);
    this.#scaleBar();
    this.draws++;
    if (moving || stretched) this.redraw();
  }

  // A bar across the lane means stop, and a dot go, so the colour is not needed.
  #signals() {
    const { pen, camera } = this, { colours } = this.scene, half = Math.max(1.5, 2 / camera.scale);
    pen.lineWidth = Math.max(0.7 * camera.scale, 2);
    pen.fillStyle = colours.unit;
    this.scene.signals.forEach(([x, y, heading], i) => {
      const px = camera.screenX(x), py = camera.screenY(y), state = this.parts.signals?.[i];
      if (!state || px < 0 || py < 0 || px > camera.width || py > camera.height) return;
      if (state === "g") return pen.fillRect(px - 1, py - 1, 2, 2);
      const dx = -Math.sin(heading) * half, dy = Math.cos(heading) * half;
      pen.strokeStyle = state === "r" ? colours.alert : colours.takeover;
      drawLine(pen, camera, [x - dx, y - dy, x + dx, y + dy]);
    });
  }

  #units() {
    const { pen, camera } = this, { colours } = this.scene, size = Math.min(3 + 10 * camera.scale, 7);
    this.scene.units.forEach(([x, y], i) => {
      const px = camera.screenX(x), py = camera.screenY(y), off = this.parts.off?.[i];
      pen.beginPath();
      pen.moveTo(px, py - 1.2 * size);
      pen.lineTo(px + size, py + 0.7 * size);
      pen.lineTo(px - size, py + 0.7 * size);
      pen.fillStyle = off ? colours.marking : colours.unit;
      pen.fill();
    });
  }

  #followed([x, y, heading], { cone_m, field, detected = [], heard = [], route = [] }) {
    const { pen, camera } = this, { colours } = this.scene, px = camera.screenX(x), py = camera.screenY(y);
    Object.assign(pen, { strokeStyle: colours.text + "50", lineWidth: 3 });
    for (const line of route) drawLine(pen, camera, line);
    Object.assign(pen, { strokeStyle: colours.unit + "48", lineWidth: 1 });
    for (const place of heard) drawLine(pen, camera, [x, y, ...place]);
    Object.assign(pen, { fillStyle: colours.level3 + "26", strokeStyle: colours.level3 + "50" });
    cone_m?.forEach((metres, full) => {
      pen.beginPath();
      pen.moveTo(px, py);
      pen.arc(px, py, metres * camera.scale, -heading - field / 2, -heading + field / 2);
      pen.closePath();
      if (full) pen.stroke();
      else pen.fill();
    });
    pen.strokeStyle = colours.level3;
    for (const [x, y] of detected) pen.strokeRect(camera.screenX(x) - 7, camera.screenY(y) - 7, 14, 14);
    Object.assign(pen, { strokeStyle: colours.text, lineWidth: 2 });
    drawRing(pen, px, py, Math.max(14, 4 * camera.scale));
  }

  #flags() {
    const { camera, parts, hidden } = this, flag = ([x, y], ...rest) => [camera.screenX(x), camera.screenY(y), ...rest];
    const events = hidden.has("events") ? [] : (parts.events ?? []);
    const off = hidden.has("units") ? [] : this.scene.units.filter((_, i) => parts.off?.[i]);
    return [...events.map(({ at, label, colour }) => flag(at, label, colour)), ...off.map((at) => flag(at, "off", "faint"))];
  }

  #scaleBar() {
    const { pen, camera } = this, most = 130 / camera.scale, decade = 10 ** Math.floor(Math.log10(most));
    const metres = decade * [5, 2, 1].find((factor) => factor * decade <= most), y = camera.height - 14;
    Object.assign(pen, { font: "12px system-ui, sans-serif", textAlign: "left", fillStyle: this.scene.colours.text });
    pen.fillRect(14, y, metres * camera.scale, 3);
    pen.fillText(metres < 1000 ? `${metres} m` : `${metres / 1000} km`, 14, y - 10);
  }
}
