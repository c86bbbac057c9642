// Where the map is looked at from, and the gestures that move it.

const LEAST_SCALE = 0.005, MOST_SCALE = 40; // pixels per metre
const CLICK_SLACK_PX = 4;

class Camera {
  x = 0; y = 0; scale = 1; width = 1; height = 1;

  screenX(x) { return (x - this.x) * this.scale + this.width / 2; }
  screenY(y) { return (this.y - y) * this.scale + this.height / 2; }
  mapX(px) { return (px - this.width / 2) / this.scale + this.x; }
  mapY(py) { return this.y - (py - this.height / 2) / this.scale; }

  fit([left, bottom, right, top]) {
    this.x = (left + right) / 2;
    this.y = (bottom + top) / 2;
    this.scale = 0.86 * Math.min(this.width / (right - left), this.height / (top - bottom));
  }

  zoom(factor, px = this.width / 2, py = this.height / 2) {
    const x = this.mapX(px), y = this.mapY(py);
    this.scale = Math.min(Math.max(this.scale * factor, LEAST_SCALE), MOST_SCALE);
    this.x += x - this.mapX(px);
    this.y += y - this.mapY(py);
  }

  trace(context, line) {
    context.moveTo(this.screenX(line[0]), this.screenY(line[1]));
    for (let i = 2; i < line.length; i += 2) context.lineTo(this.screenX(line[i]), this.screenY(line[i + 1]));
  }
}

function listenForGestures(canvas, camera, { pan, zoom, click }) {
  const pointers = new Map();
  const at = (event) => [event.offsetX, event.offsetY].map((px) => (px * camera.width) / canvas.clientWidth);
  let travelled = 0;
  canvas.addEventListener("pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    travelled = pointers.size || event.button ? Infinity : 0;
    pointers.set(event.pointerId, at(event));
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!pointers.has(event.pointerId)) return;
    const [x, y] = pointers.get(event.pointerId), dx = at(event)[0] - x, dy = at(event)[1] - y;
    const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
    pointers.set(event.pointerId, at(event));
    travelled += Math.hypot(dx, dy);
    if (other) {
      const apart = (px, py) => Math.hypot(px - other[0], py - other[1]) + 1;
      zoom(apart(x + dx, y + dy) / apart(x, y), ...other);
    } else if (travelled > CLICK_SLACK_PX) pan(dx, dy);
  });
  canvas.addEventListener("pointerup", (event) => {
    if (pointers.delete(event.pointerId) && travelled <= CLICK_SLACK_PX) click(...at(event));
  });
  canvas.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), ...at(event));
  }, { passive: false });
  canvas.addEventListener("keydown", (event) => {
    const move = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] }[event.key];
    const factor = { "+": 1.5, "=": 1.5, "-": 1 / 1.5 }[event.key];
    if (move) pan(...move);
    if (factor) zoom(factor);
    if (move || factor) event.preventDefault();
  });
}
