// Elements, axes and plots. The axes and the marks are those of display/axis.py and marks.svg.jinja.
// Text only ever enters the page as a text node or an attribute's value.

const DAY_MS = 86400000;
const ORDINAL_OF_1970 = 719163;
const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");
const MARGIN = 0.04;

/** Returns the element, with these attributes and children. A function listens for its event. */
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  element.append(...children);
  return element;
}

function html(tag, attributes, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function svg(tag, attributes, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Returns the data that the page keeps inside this element. */
function dataOf(element) {
  return JSON.parse(element.querySelector("script[type='application/json']").textContent);
}

/** Returns the number as text, with a true minus. `options` are those of Intl.NumberFormat. */
function plain(value, options = { maximumSignificantDigits: 12 }) {
  return value.toLocaleString("en-US", options).replace("-", "−");
}

function range(length) {
  return Array.from({ length }, (_, i) => i);
}

/** Returns an axis that holds every value that is not null, with ticks at round values. */
function spanning(values, { title = "", unit = "" } = {}) {
  const known = values.filter((value) => value !== null);
  let low = known.reduce((a, b) => Math.min(a, b));
  let high = known.reduce((a, b) => Math.max(a, b));
  if (low === high) {
    const reach = Math.max(1, Math.abs(low));
    [low, high] = [low - reach, high + reach];
  }
  [low, high] = [low - MARGIN * (high - low), high + MARGIN * (high - low)];
  const least = (high - low) / 5;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * [1, 2, 2.5, 5, 10].find((factor) => power * factor >= least);
  const first = Math.ceil(low / step);
  const places = range(Math.floor(high / step) - first + 1).map((i) => (first + i) * step);
  return { low, high, title, ticks: places.map((value) => [value, plain(value) + unit]) };
}

/** Returns an axis over days' ordinals, with ticks where years or months begin, or else at days. */
function dates(first, last) {
  const span = last - first;
  const days = range(span + 1).map((i) => [first + i, new Date((first + i - ORDINAL_OF_1970) * DAY_MS)]);
  const byYear = span > 1100;
  let starts = days
    .filter(([, day]) => day.getUTCDate() === 1 && !(byYear && day.getUTCMonth()))
    .map(([at, day]) => [at, `${byYear ? "" : `${MONTHS[day.getUTCMonth()]} `}${day.getUTCFullYear()}`]);
  if (starts.length < 3) starts = days.map(([at, day]) => [at, dayAndMonth(day)]);
  const ticks = starts.filter((_, i) => i % Math.ceil(starts.length / 4) === 0);
  const margin = Math.max(1, MARGIN * span);
  return { low: first - margin, high: last + margin, title: "", ticks };
}

function dayAndMonth(date) {
  return `${date.getUTCDate()} ${MONTHS[date.getUTCMonth()]}`;
}

/** Returns how far along the axis the value lies, from 0 to 100. */
function along(axis, value) {
  return +((100 * (value - axis.low)) / (axis.high - axis.low)).toFixed(2);
}

/** Returns a plot. A line is {style, points}. A mark is {x, y, shape}, drawn around its own 0, 0. */
function plot({ says, x, y, lines, marks, height }) {
  const down = (value) => +(100 - along(y, value)).toFixed(2);
  const points = (line) => line.points.map(([a, b]) => `${along(x, a)},${down(b)}`).join(" ");
  const picture = svg("svg", { height, role: "img", "aria-label": says });
  for (const [value, words] of y.ticks) {
    const at = `${down(value)}%`;
    picture.append(
      svg("line", { x2: "100%", y1: at, y2: at, class: "grid" }),
      svg("text", { x: -6, y: at, dy: 4, class: "tick end" }, words),
    );
  }
  picture.append(
    svg("text", { x: -6, y: -9, class: "tick" }, y.title),
    svg("line", { x2: "100%", y1: "100%", y2: "100%", class: "edge" }),
    ...x.ticks.map(([value, words]) =>
      svg("text", { x: `${along(x, value)}%`, y: "100%", dy: 15, class: "tick middle" }, words),
    ),
    svg("text", { x: "50%", y: "100%", dy: 31, class: "tick middle" }, x.title),
    svg(
      "svg",
      { viewBox: "0 0 100 100", preserveAspectRatio: "none" },
      ...lines.map((line) => svg("polyline", { class: line.style, points: points(line) })),
    ),
  );
  for (const mark of marks) {
    picture.append(svg("svg", { x: `${along(x, mark.x)}%`, y: `${down(mark.y)}%` }, mark.shape));
  }
  const longest = Math.max(...y.ticks.map(([, words]) => words.length));
  const room = `padding-right:8px;padding-bottom:${x.title ? 38 : 22}px`;
  const left = longest > 5 ? `;padding-left:${8 + 6.5 * longest}px` : "";
  return html("div", { class: "plot", style: room + left }, picture);
}

/** Returns the plot of one series of `traces`, which is the data of display/traces.py. */
function tracesPlot(traces, series) {
  const x = traces.isDated ? dates(series.x[0], series.x.at(-1)) : spanning(series.x, traces.x);
  const y = spanning([...traces.levels, ...series.ys.flat()], traces.y);
  const lines = [{ style: "rule", points: [x.low, x.high].map((at) => [at, traces.levels[0]]) }];
  const marks = [];
  traces.styles.forEach((style, place) => {
    const points = series.x.map((at, i) => [at, series.ys[place][i]]).filter(([, b]) => b !== null);
    if (!style.startsWith("dot")) lines.push({ style, points });
    else for (const [a, b] of points) marks.push({ x: a, y: b, shape: svg("circle", { r: 3.2, class: style }) });
  });
  return plot({ says: traces.title, x, y, lines, marks, height: 170 });
}
