// All that changes rarely, drawn once into a picture that is a little larger than the view.

const MARGIN_PX = 160, LANE_M = 3.2, SETTLE_MS = 120;
const STATES = [null, "normal", "tolerating", "alert"], BAND_PX = [0, 1.5, 2.5, 6];

function boundsOf(line) {
  const box = [Infinity, Infinity, -Infinity, -Infinity];
  for (let i = 0; i < line.length; i++) {
    box[i % 2] = Math.min(box[i % 2], line[i]);
    box[2 + (i % 2)] = Math.max(box[2 + (i % 2)], line[i]);
  }
  return box;
}

class Ground {
  canvas = document.createElement("canvas");
  camera = new Camera();
  stale = true;
  #boxes = new WeakMap();
  #scale = 0;
  #zoomedAt = 0;

  // Returns whether the picture is still stretched, as it is during a zoom.
  show(context, view, now) {
    const camera = view.camera, own = this.camera;
    if (camera.scale !== this.#scale) [this.#scale, this.#zoomedAt] = [camera.scale, now];
    const moved = Math.max(Math.abs(camera.x - own.x), Math.abs(camera.y - own.y)) * camera.scale > MARGIN_PX;
    const due = camera.scale === own.scale ? moved : now - this.#zoomedAt > SETTLE_MS;
    if (this.stale || due) this.#paint(view);
    const stretch = camera.scale / own.scale, ratio = view.ratio;
    const left = Math.round(camera.screenX(own.mapX(0)) * ratio), top = Math.round(camera.screenY(own.mapY(0)) * ratio);
    context.resetTransform();
    if (stretch !== 1) {
      context.fillStyle = view.scene.colours.ground;
      context.fillRect(0, 0, context.canvas.width, context.canvas.height);
    }
    context.drawImage(this.canvas, left, top, this.canvas.width * stretch, this.canvas.height * stretch);
    context.scale(ratio, ratio);
    return stretch !== 1;
  }

  #paint(view) {
    const { scene, parts, hidden, ratio } = view, { colours } = scene, camera = Object.assign(this.camera, view.camera);
    camera.width += 2 * MARGIN_PX;
    camera.height += 2 * MARGIN_PX;
    this.canvas.width = camera.width * ratio;
    this.canvas.height = camera.height * ratio;
    this.stale = false;
    const pen = (this.pen = this.canvas.getContext("2d", { alpha: false }));
    pen.scale(ratio, ratio);
    pen.lineJoin = "round";
    pen.fillStyle = colours.ground;
    pen.fillRect(0, 0, camera.width, camera.height);

    if (!hidden.has("buildings")) this.#fill(scene.buildings, colours.building);
    if (!hidden.has("coverage")) this.#coverage(view);
    this.#ways(scene.paths, colours.path, 0.6);
    const events = hidden.has("events") ? [] : (parts.events ?? []);
    // The halo keeps an event on one road visible from afar.
    for (const { rings, colour, narrow } of events) if (narrow) this.#area(rings, "#0000", colours[colour] + "28", 36, []);
    this.#regions(view);
    this.#fill(scene.junctions, colours.road);
    this.#ways(scene.roads, colours.road, 1.6);
    if (camera.scale > 1.5) this.#markings(scene.roads, colours);
    for (const { rings, colour, narrow } of events) {
      if (!narrow || camera.scale > 1.5) this.#area(rings, colours[colour] + "20", colours[colour] + "90", 1, [5, 4]);
    }
  }

  #path(line) {
    if (!this.#boxes.has(line)) this.#boxes.set(line, boundsOf(line));
    const [left, bottom, right, top] = this.#boxes.get(line), camera = this.camera;
    const outside = camera.screenX(right + 20) < 0 || camera.screenX(left - 20) > camera.width
      || camera.screenY(bottom - 20) < 0 || camera.screenY(top + 20) > camera.height;
    if (outside) return false;
    this.pen.beginPath();
    camera.trace(this.pen, line);
    return true;
  }

  #fill(outlines, colour) {
    this.pen.fillStyle = colour;
    for (const outline of outlines) if (this.#path(outline)) this.pen.fill();
  }

  #stroke(line, colour, width, dashes = []) {
    if (!this.#path(line)) return;
    Object.assign(this.pen, { strokeStyle: colour, lineWidth: width });
    this.pen.setLineDash(dashes);
    this.pen.stroke();
  }

  #ways({ lines, widths }, colour, leastPx) {
    lines.forEach((line, i) => this.#stroke(line, colour, Math.max(widths[i] * this.camera.scale, leastPx)));
  }

  // Ever narrower strokes, dashed and plain in turn, leave a dashed line between each two lanes.
  #markings({ lines, widths }, colours) {
    const scale = this.camera.scale;
    lines.forEach((line, i) => {
      const lanes = Math.round(widths[i] / LANE_M);
      if (Math.abs(lanes * LANE_M - widths[i]) > 0.1) return;
      for (let inner = lanes - 2; inner >= 0; inner -= 2) {
        this.#stroke(line, colours.marking, inner * LANE_M * scale + 0.8, [3 * scale, 6 * scale]);
        if (inner) this.#stroke(line, colours.road, inner * LANE_M * scale - 0.8);
      }
    });
  }

  #coverage({ scene, parts }) {
    const pen = this.pen, camera = this.camera;
    const radius = scene.reach_m * camera.scale;
    pen.beginPath();
    scene.units.forEach(([x, y], i) => {
      if (parts.off?.[i]) return;
      pen.moveTo(camera.screenX(x) + radius, camera.screenY(y));
      pen.arc(camera.screenX(x), camera.screenY(y), radius, 0, 2 * Math.PI);
    });
    Object.assign(pen, { fillStyle: scene.colours.unit + "0b", strokeStyle: scene.colours.unit + "26", lineWidth: 1 });
    pen.fill();
    pen.stroke();
  }

  // A stretch of road gets a band under it, which is wider the worse its state is.
  #regions({ scene, parts, hidden }) {
    const road = Math.max(11 * this.camera.scale, 2);
    const draw = (lines, colour, marginPx) => {
      if (scene.stretches) return this.#stroke(lines[0], colour, road + 2 * marginPx);
      this.#area(lines, colour + "40", colour, marginPx / 3, []);
    };
    STATES.forEach((name, state) => {
      if (!name || hidden.has(name)) return;
      parts.states?.forEach((own, i) => own === state && draw(scene.regions[i], scene.colours[name], BAND_PX[state]));
    });
    if (parts.region != null) {
      const lines = scene.regions[parts.region], state = parts.states[parts.region];
      draw(lines, scene.colours.text, 9);
      if (scene.stretches) draw(lines, scene.colours[STATES[state] ?? "ground"], 6);
    }
  }

  #area(rings, fill, stroke, width, dashes) {
    const pen = this.pen;
    pen.beginPath();
    for (const ring of rings) {
      this.camera.trace(pen, ring);
      pen.closePath();
    }
    Object.assign(pen, { fillStyle: fill, strokeStyle: stroke, lineWidth: width });
    pen.setLineDash(dashes);
    pen.fill("evenodd");
    pen.stroke();
  }
}
