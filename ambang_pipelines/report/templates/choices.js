// The choice of a source and a horizon. It shows what the page already holds for that choice.

const controls = document.querySelector("#choices");
const log = dataOf(document.querySelector("#explorer"));
const labelOf = new Map(log.labels);

/** Returns the chosen source, which is "" for all of them, and the chosen horizon. */
function chosen() {
  const form = new FormData(controls);
  return { source: form.get("source") ?? "", horizon: form.get("horizon") };
}

function follow() {
  const { source, horizon } = chosen();
  const fits = (wanted, value) => wanted === undefined || wanted === null || wanted === value;
  for (const part of document.querySelectorAll(".when")) {
    part.hidden = !(fits(part.dataset.source, source) && fits(part.dataset.horizon, horizon));
  }
  // Under all sources, a table has a row for each of them too.
  for (const table of document.querySelectorAll("table.follows")) {
    const rows = [...table.tBodies[0].rows];
    for (const row of rows) {
      row.hidden = !(fits(row.dataset.horizon, horizon) && (!source || fits(row.dataset.source, source)));
    }
    table.tFoot.hidden = rows.some((row) => !row.hidden);
  }
  const labels = { source: labelOf.get(source), horizon: controls.querySelector("input:checked + span").textContent };
  for (const name of document.querySelectorAll("[data-marks]")) {
    name.classList.toggle("chosen", name.textContent === labels[name.dataset.marks]);
  }
  for (const chart of document.querySelectorAll(".traces")) {
    const traces = dataOf(chart);
    const series = traces.series.find((its) => its.source === source && fits(its.horizon, horizon));
    chart.querySelector(".drawing").replaceChildren(series ? tracesPlot(traces, series) : "");
    chart.querySelector(".thinned").textContent = series?.note ?? "";
    chart.classList.toggle("empty", !series);
  }
  document.querySelector("#showing").textContent = `${source || "All sources"}, held ${log.held[horizon]}`;
}

controls.addEventListener("change", follow);
controls.hidden = false;
document.body.classList.add("scripted");
