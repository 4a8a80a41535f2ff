// The list of calls, a symbol's price and a single call. The data is that of report/calls.py.
// Every figure is a table's: this only finds, sorts, counts and formats rows.

const PAGE = 12;
const MOST_STACKED = 4;
const explorer = document.querySelector("#explorer");
const filters = explorer.querySelector("form");
const dialog = document.querySelector("#call");
const view = { symbol: null, order: "posted", descending: true, page: 0 };

/** Returns an object for each row of a table that is stored by columns. */
function rowsOf(columns) {
  const names = Object.keys(columns);
  return columns[names[0]].map((_, i) => Object.fromEntries(names.map((name) => [name, columns[name][i]])));
}

const calls = rowsOf(log.calls).map((call, i) => ({
  ...call,
  source: log.sources[call.source] ?? "",
  symbol: log.symbols[call.symbol],
  notes: log.notes.map((note) => [note.name, note.values[note.codes[i]]]).filter(([, text]) => text),
}));
const markouts = rowsOf(log.markouts).map((row) => ({
  ...calls[row.call],
  ...row,
  horizon: log.horizons[row.horizon],
  remark: log.remarks[row.remark],
}));

const dateOf = (seconds) => new Date(1000 * (log.origin + seconds));
const moment = (seconds) => dateOf(seconds).toISOString().slice(0, 16).replace("T", " ");
const price = (value) => plain(value, value < 100 ? { maximumSignificantDigits: 5 } : fixed(2));
const fixed = (digits) => ({ minimumFractionDigits: digits, maximumFractionDigits: digits });
const signed = (value, digits) => plain(value, { ...fixed(digits), signDisplay: "exceptZero" });
const bps = (value) => (value === null ? "—" : signed(value, 1));
const perCent = (value) => `${signed(value / 100, 2)}%`;
const confidence = (row) => (row.confidence === null ? "—" : plain(row.confidence) + log.confidenceUnit);
const side = (row) => (row.isLong ? "long" : "short");
const outcome = (row) => (row.adjusted === null ? "unpriced" : row.adjusted > 0 ? "won" : "lost");
const proseOf = (row) => row.notes.find(([name]) => name === log.prose)?.[1];
const button = (text, click, more = {}) => html("button", { type: "button", click, ...more }, text);

const COLUMNS = [
  { key: "posted", head: "Posted, UTC", style: "date", cell: (row) => button(moment(row.posted), () => openCall(row)) },
  { key: "symbol", head: "Symbol", style: "symbol", cell: (row) => button(row.symbol, () => openSymbol(row.symbol)) },
  { key: "source", head: "Source", style: "text", cell: (row) => labelOf.get(row.source) ?? row.source, absent: log.sources.length < 2 },
  { key: "isLong", head: "Side", style: "word", cell: side },
  { key: "confidence", head: log.confidenceName, style: "number", cell: confidence, absent: !log.confidenceName },
  { key: "adjusted", head: `${log.returnName}, bps`, style: "number result", cell: (row) => bps(row.adjusted) },
  { head: "", style: "remark", cell: (row) => [row.remark, proseOf(row)].filter(Boolean).join(". ") },
].filter((column) => !column.absent);

/** Returns the rows that fit the choice and the filters, in order. Missing values come last. */
function found() {
  const { source, horizon } = chosen();
  const wanted = Object.fromEntries(new FormData(filters));
  const words = wanted.search.toLowerCase().split(/\s+/).filter(Boolean);
  const textOf = (row) => [row.symbol, row.source, row.id, moment(row.posted), ...row.notes.map(([, text]) => text)];
  const fits = (row) =>
    row.horizon === horizon &&
    (!source || row.source === source) &&
    (view.symbol === null || row.symbol === view.symbol) &&
    ["", side(row)].includes(wanted.side) &&
    ["", outcome(row)].includes(wanted.outcome) &&
    (!wanted.least || (row.confidence !== null && row.confidence >= Number(wanted.least))) &&
    words.every((word) => textOf(row).join("\n").toLowerCase().includes(word));
  const sign = view.descending ? -1 : 1;
  return markouts.filter(fits).sort((first, second) => {
    const [a, b] = [first[view.order], second[view.order]];
    return (a === null) - (b === null) || sign * ((a > b) - (a < b));
  });
}

function showCalls() {
  const rows = found();
  const first = view.page * PAGE;
  const shown = rows.slice(first, first + PAGE);
  const line = (row) =>
    html("tr", { class: outcome(row) }, ...COLUMNS.map((it) => html("td", { class: it.style }, it.cell(row))));
  explorer.querySelector("tbody").replaceChildren(...shown.map(line));
  explorer.querySelectorAll("th").forEach((head, i) => {
    const way = view.descending ? "descending" : "ascending";
    head.setAttribute("aria-sort", COLUMNS[i].key === view.order ? way : "none");
  });
  explorer.querySelector("output").textContent = rows.length
    ? `${plain(first + 1)} to ${plain(first + shown.length)} of ${plain(rows.length)}, held ${log.held[chosen().horizon]}`
    : "No call in this page fits.";
  explorer.querySelector("#earlier").setAttribute("aria-disabled", first === 0);
  explorer.querySelector("#later").setAttribute("aria-disabled", first + PAGE >= rows.length);
  showSymbol(rows);
}

function change(changes) {
  Object.assign(view, { page: 0 }, changes);
  showCalls();
}

function openSymbol(symbol) {
  change({ symbol });
  explorer.querySelector(symbol === null ? "input" : "#symbol h4").focus();
}

function showSymbol(rows) {
  const panel = explorer.querySelector("#symbol");
  panel.hidden = view.symbol === null;
  if (panel.hidden) return;
  const about = log.prices[log.symbols.indexOf(view.symbol)];
  const entered = rows.filter((row) => row.entryPrice !== null);
  const stacks = new Map();
  const marks = entered.map((row) => {
    const key = `${row.entry} ${row.isLong}`;
    stacks.set(key, (stacks.get(key) ?? 0) + 1);
    return { time: row.entry, y: row.entryPrice, shape: arrow(row, Math.min(stacks.get(key), MOST_STACKED)) };
  });
  const says = `The price of ${view.symbol}, with the calls on it.`;
  panel.querySelector("h4").textContent = view.symbol;
  panel.querySelector(".drawing").replaceChildren(pricePlot(about, marks, says, 240));
  panel.querySelector(".count").textContent =
    `Calls on it in the study: ${plain(about.nCalls)}. Of the ${plain(rows.length)} listed below, ` +
    `${plain(entered.length)} can be drawn at an entry.`;
}

/** Returns a call's mark, filled if it won. Longs stack below their entry, and shorts above. */
function arrow(row, place) {
  const tip = `${moment(row.posted)} ${row.source} ${side(row)}: ${bps(row.adjusted)} bps`;
  const tail = row.isLong ? 1 : -1;
  const d = `M0 ${tail * (7 * place - 6)}l4 ${tail * 7}h-8z`;
  return svg("path", { d, class: `arrow ${outcome(row)}`, click: () => openCall(row) }, svg("title", {}, tip));
}

/** Returns a plot of prices, evenly spaced so that nights take no room, with marks at their times. */
function pricePlot({ times, prices }, marks, says, height) {
  if (times.length < 2) return html("p", { class: "note" }, "This page has no prices of it to draw.");
  const last = times.length - 1;
  const placeOf = (time) => {
    const next = times.findIndex((at) => at >= time);
    if (next <= 0) return next === 0 ? 0 : last;
    return next - (times[next] - time) / (times[next] - times[next - 1]);
  };
  const days = (times[last] - times[0]) / 86400;
  const words = (time) => {
    const detail = days < 4 ? moment(time).slice(11) : days > 200 ? moment(time).slice(0, 4) : "";
    return `${dayAndMonth(dateOf(time))} ${detail}`;
  };
  const places = new Set([0.08, 0.36, 0.64, 0.9].map((share) => Math.round(share * last)));
  const x = { low: -0.01 * last, high: 1.01 * last, title: "", ticks: [...places].map((i) => [i, words(times[i])]) };
  const held = spanning([...prices, ...marks.map((mark) => mark.y)]);
  const room = 0.06 * (held.high - held.low);
  const y = { ...held, low: held.low - room, high: held.high + room };
  const lines = [{ style: "price", points: prices.map((value, i) => [i, value]) }];
  return plot({ says, x, y, lines, marks: marks.map((mark) => ({ ...mark, x: placeOf(mark.time) })), height });
}

/** Returns the prices around one call, with its entry and its exit. */
function callPlot(row) {
  const { times, prices } = log.prices[log.symbols.indexOf(row.symbol)];
  const [from, to] = [row.entry, row.exit ?? row.entry].map((time) => times.filter((at) => at < time).length);
  const room = Math.max(8, Math.round((to - from) / 2));
  const near = (values) => values.slice(Math.max(0, from - room), to + room);
  const mark = (time, y, words, dy) => {
    const label = svg("text", { y: dy, class: "middle halo" }, `${words} ${price(y)}`);
    return { time, y, shape: svg("g", {}, svg("circle", { r: 4, class: "dot" }), label) };
  };
  const rose = row.exitPrice > row.entryPrice;
  const marks = [mark(row.entry, row.entryPrice, "entry", rose ? 19 : -10)];
  if (row.exitPrice !== null) marks.push(mark(row.exit, row.exitPrice, "exit", rose ? -10 : 19));
  return pricePlot({ times: near(times), prices: near(prices) }, marks, "The price around the call.", 150);
}

function callTerms(row) {
  const at = (value, time) => (value === null ? "" : `${price(value)}, ${moment(time)} UTC`);
  const isPriced = row.adjusted !== null;
  return [
    ["Posted", `${moment(row.posted)} UTC${row.source && `, by ${row.source}`}`],
    [log.confidenceName, row.confidence === null ? "" : confidence(row)],
    ["Entry", at(row.entryPrice, row.entry)],
    ["Held", log.held[row.horizon]],
    ["Exit", at(row.exitPrice, row.exit)],
    ["Note", row.remark],
    ["Return", isPriced ? `${perCent(row.signed)}, before costs` : ""],
    [log.returnName, isPriced && log.benchmark ? `${perCent(row.adjusted)}, as it moved ${perCent(row.benchmark)}` : ""],
  ].filter(([, text]) => text);
}

function openCall(row) {
  const terms = (pairs) => pairs.flatMap(([term, text]) => [html("dt", {}, term), html("dd", {}, text)]);
  dialog.querySelector("h3").textContent = `${row.isLong ? "Long" : "Short"} ${row.symbol}`;
  dialog.querySelector(".drawing").replaceChildren(row.entryPrice === null ? "" : callPlot(row));
  dialog.querySelector(".priced").replaceChildren(...terms(callTerms(row)));
  dialog.querySelector(".logged").replaceChildren(...terms(row.notes));
  dialog.querySelector(".command").textContent = `ambang explain . ${row.id}`;
  dialog.showModal();
}

function sortBy(key) {
  change({ order: key, descending: view.order !== key || !view.descending });
}

function turn(event, pages) {
  if (event.target.getAttribute("aria-disabled") !== "true") change({ page: view.page + pages });
}

explorer.querySelector("thead tr").append(
  ...COLUMNS.map((it) => html("th", { class: it.style }, it.key ? button(it.head, () => sortBy(it.key)) : "")),
);
for (const chip of explorer.querySelectorAll("[data-symbol]")) {
  chip.addEventListener("click", () => openSymbol(log.symbols[chip.dataset.symbol] ?? null));
}
explorer.querySelector("#earlier").addEventListener("click", (event) => turn(event, -1));
explorer.querySelector("#later").addEventListener("click", (event) => turn(event, 1));
filters.addEventListener("input", () => change({}));
filters.addEventListener("submit", (event) => event.preventDefault());
controls.addEventListener("change", () => change({}));
dialog.querySelector("button").addEventListener("click", () => dialog.close());
dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
explorer.hidden = false;
showCalls();
