// All that moves: road users glide from frame to frame, and warnings fly between them.

const [NUMBER, X, Y, HEADING, LENGTH, WIDTH, LOOK, MARKS, COLUMNS] = Array(9).keys();
const HOP_MS = 350, FADE_MS = 1100, MOST_HOPS = 1200, MOST_FLAGS = 40, JUMP_M = 400, TURN = 2 * Math.PI;

class Traffic {
  users = new Float64Array(0);
  poses = new Float64Array(0); // x, y and heading as drawn
  #starts = new Float64Array(0);
  #places = new Map();
  #hops = [];
  #from = 0;
  #glideMs = 0;

  take(users, glideMs, hops, now) {
    this.glide(now);
    const count = users.length / COLUMNS, starts = new Float64Array(3 * count), places = new Map();
    for (let i = 0; i < count; i++) {
      const at = i * COLUMNS, old = 3 * this.#places.get(users[at + NUMBER]), poses = this.poses;
      const glides = Math.abs(poses[old] - users[at + X]) + Math.abs(poses[old + 1] - users[at + Y]) < JUMP_M;
      for (let k = 0; k < 3; k++) starts[3 * i + k] = glides ? poses[old + k] : users[at + X + k];
      places.set(users[at + NUMBER], i);
    }
    [this.users, this.#starts, this.poses, this.#places] = [users, starts, starts.slice(), places];
    [this.#from, this.#glideMs] = [now, glideMs];
    for (const hop of hops) this.#hops.push({ hop, start: now + hop[4] * HOP_MS });
    this.#hops = this.#hops.slice(-MOST_HOPS);
  }

  // Returns whether anything is still on its way.
  glide(now) {
    const { users, poses } = this, starts = this.#starts;
    const share = this.#glideMs ? Math.min(Math.max(now - this.#from, 0) / this.#glideMs, 1) : 1;
    for (let at = 0, i = 0; at < users.length; at += COLUMNS, i += 3) {
      const turn = users[at + HEADING] - starts[i + 2];
      poses[i] = starts[i] + (users[at + X] - starts[i]) * share;
      poses[i + 1] = starts[i + 1] + (users[at + Y] - starts[i + 1]) * share;
      poses[i + 2] = starts[i + 2] + (turn - TURN * Math.round(turn / TURN)) * share;
    }
    this.#hops = this.#hops.filter(({ start }) => now < start + HOP_MS + FADE_MS);
    return share < 1 || this.#hops.length > 0;
  }

  poseOf(number) {
    const i = this.#places.get(number);
    return i === undefined ? null : this.poses.subarray(3 * i, 3 * i + 3);
  }

  nearest(x, y, withinM) {
    let found = null;
    for (const [number, i] of this.#places) {
      const metres = Math.hypot(this.poses[3 * i] - x, this.poses[3 * i + 1] - y);
      if (metres < withinM) [found, withinM] = [number, metres];
    }
    return found;
  }

  // Returns the flags that are to stand above them.
  drawUsers(pen, { camera, scene, hidden }) {
    const { users, poses } = this, { colours, marks } = scene, scale = camera.scale, marked = [];
    const leastPx = Math.min(2.4 + 5 * scale, 4.5), asDots = scale < 0.3;
    scene.looks.forEach((name, look) => {
      if (hidden.has(name)) return;
      pen.fillStyle = colours[name];
      for (let at = 0, i = 0; at < users.length; at += COLUMNS, i += 3) {
        if (users[at + LOOK] !== look) continue;
        const x = camera.screenX(poses[i]), y = camera.screenY(poses[i + 1]);
        if (x < -99 || y < -99 || x > camera.width + 99 || y > camera.height + 99) continue;
        const least = leastPx * (name === "object" ? 1.6 : name === "walker" ? 0.6 : 1);
        const length = Math.max(users[at + LENGTH] * scale, asDots || name === "walker" ? least : 1.7 * least);
        if (asDots) pen.fillRect(x - least / 2, y - least / 2, least, least);
        else drawBody(pen, x, y, poses[i + 2], length, Math.max(users[at + WIDTH] * scale, least), name !== "object");
        if (users[at + MARKS]) marked.push([x, y, Math.min(length, 30) / 2 + 2, users[at + MARKS]]);
      }
    });
    const ring = (mark, colour, width, extraPx) => {
      Object.assign(pen, { strokeStyle: colour, lineWidth: width });
      for (const [x, y, radius, own] of marked) if (own & mark) drawRing(pen, x, y, radius + extraPx);
    };
    if (!hidden.has("warned")) ring(marks.warned, colours.warning + "88", 1, 0);
    if (!hidden.has("takeovers")) ring(marks.takeover, colours.takeover, 2.5, 4);
    return marked.flatMap(([x, y, , own]) => {
      const flag = scene.flags.find(([mark]) => own & mark);
      return flag ? [[x, y, flag[1], flag[2]]] : [];
    });
  }

  // A real hop takes milliseconds. Each is drawn after the one before, so that the eye can follow.
  drawHops(pen, { camera, scene }, now) {
    Object.assign(pen, { strokeStyle: scene.colours.warning, lineWidth: 1 });
    for (const { hop: [x0, y0, x1, y1], start } of this.#hops) {
      const age = now - start, share = Math.min(age / HOP_MS, 1);
      if (age < 0) continue;
      pen.globalAlpha = 0.9 * Math.min(1, 1 - (age - HOP_MS) / FADE_MS);
      if (x0 === x1 && y0 === y1) drawRing(pen, camera.screenX(x1), camera.screenY(y1), 6 + age / 40);
      else drawLine(pen, camera, [x0, y0, x0 + (x1 - x0) * share, y0 + (y1 - y0) * share]);
    }
    pen.globalAlpha = 1;
  }
}

function drawBody(pen, x, y, heading, length, width, nose) {
  const cos = Math.cos(heading) / 2, sin = -Math.sin(heading) / 2, shoulder = length - nose * Math.min(width, length / 2);
  const acrossX = -sin * width, acrossY = cos * width;
  pen.beginPath();
  pen.moveTo(x + cos * length, y + sin * length);
  pen.lineTo(x + cos * shoulder + acrossX, y + sin * shoulder + acrossY);
  pen.lineTo(x - cos * length + acrossX, y - sin * length + acrossY);
  pen.lineTo(x - cos * length - acrossX, y - sin * length - acrossY);
  pen.lineTo(x + cos * shoulder - acrossX, y + sin * shoulder - acrossY);
  pen.fill();
}

function drawRing(pen, x, y, radius) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, TURN);
  pen.stroke();
}

function drawLine(pen, camera, line) {
  pen.beginPath();
  camera.trace(pen, line);
  pen.stroke();
}

// Flags on poles. Where two would overlap, the later stands higher, or is left out.
function drawFlags(pen, flags, colours) {
  Object.assign(pen, { font: "600 12px system-ui, sans-serif", textAlign: "center", textBaseline: "middle" });
  const placed = [];
  for (const [x, y, text, colour] of flags.slice(0, MOST_FLAGS)) {
    const width = pen.measureText(text).width + 12;
    const isFree = (top) => placed.every((other) =>
      Math.abs(other.x - x) > (other.width + width) / 2 || Math.abs(other.top - top) > 19);
    const top = [44, 66, 88].map((pole) => y - pole).find(isFree);
    if (top === undefined) continue;
    placed.push({ x, top, width, text, colour });
    pen.fillStyle = colours[colour];
    pen.fillRect(x - 0.5, top, 1, y - top - 5);
  }
  for (const { x, top, width, text, colour } of placed) {
    pen.fillStyle = colours[colour];
    pen.fillRect(x - width / 2, top, width, 18);
    pen.fillStyle = colours.ground;
    pen.fillText(text, x, top + 9.5);
  }
}
