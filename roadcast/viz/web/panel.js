// Lays out the side panel and the charts. All their words and numbers come from Python, and go in as text.

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child || child === 0));
  return made;
}

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

const div = (className, ...children) => element("div", { className }, ...children);
const paint = (name) => `var(--rc-${name})`;

function chartOf({ title, series, span: [start, end], ticks, top, shaded }) {
  const x = (time) => (100 * (time - start)) / (end - start);
  const bands = shaded.map(([from, to]) => shape("rect", { x: x(from), width: x(to) - x(from), height: 100 }));
  const lines = series.map(({ colour, points }) => shape("polyline", {
    points: points.map(([time, value]) => `${x(time)},${99 - (98 * value) / top}`).join(" "),
    style: `stroke: ${paint(colour)}`,
  }));
  const keys = series.map(({ label, colour, latest }) =>
    element("span", {}, element("b", { style: `color: ${paint(colour)}` }, latest), ` ${label}`));
  const plot = shape("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" }, ...bands, ...lines);
  return div("rc-chart", title && element("h4", {}, title), div("rc-keys", ...keys),
    div("rc-plot", div("rc-axis", div("", top.toLocaleString("en")), div("", "0")), plot),
    div("rc-ticks", ...ticks.map((tick) => div("", tick))));
}

function barOf({ label, share, text, chosen }) {
  const bar = div("rc-track", element("i", { style: `width: ${100 * share}%` }));
  return div(chosen ? "rc-bar rc-chosen" : "rc-bar", div("", label), bar, div("", text));
}

function dialOf({ share, text, label }) {
  const arc = (attributes) => shape("path", { d: "M 8 48 A 40 40 0 0 1 88 48", pathLength: 1, ...attributes });
  const dial = shape("svg", { viewBox: "0 0 96 52" }, arc({}), arc({ class: "rc-needle", "stroke-dasharray": `${share} 1` }),
    shape("text", { x: 48, y: 47 }, text));
  return div("rc-dial", dial, label);
}

function blockOf({ title, text, rows, bars, dial, chart, link, colour }, select) {
  // On the press, as the panel may be laid out anew before the release. A key makes a click without a press.
  const act = (event) => (event.type === "pointerdown" || !event.detail) && select(link.select);
  return element("section", { style: colour?.length ? `border-color: ${paint(colour)}` : "" },
    element("h4", {}, title),
    text && element("p", {}, text),
    ...(bars ?? []).map(barOf),
    dial && dialOf(dial),
    ...(rows ?? []).map((cells) => div("rc-row", ...cells.map((cell) => div("", cell)))),
    chart && chartOf(chart),
    link && element("button", { className: "rc-link", onpointerdown: act, onclick: act }, `${link.label} ›`));
}

// Leaves alone what has not changed, so that text can be selected and buttons keep the focus.
function refill(parent, children) {
  while (parent.children.length > children.length) parent.lastChild.remove();
  children.forEach((child, i) => {
    const old = parent.children[i];
    if (!old) parent.append(child);
    else if (!old.isEqualNode(child)) old.replaceWith(child);
    else if (old.querySelector("button")) {
      const { onpointerdown, onclick } = child.querySelector("button");
      Object.assign(old.querySelector("button"), { onpointerdown, onclick });
    }
  });
}

function showPanel(parent, { title, text, blocks, closable }, select) {
  const close = closable && element("button", { ariaLabel: "Close", onclick: () => select({}) }, "✕");
  const about = text ? [element("p", { className: "rc-about" }, text)] : [];
  refill(parent, [element("h3", {}, title, close), ...about, ...blocks.map((block) => blockOf(block, select))]);
}
