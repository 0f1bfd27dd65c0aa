// What depends on a chart's size and zoom. Each rule takes the drawn chart and its spec, and says
// what the layout, or one trace, should now be.

const LINE = 10; // pixels that a name needs across its line
const LETTER = 0.56; // the width of a letter, in units of the font's size
const axesOf = (chart) => [chart._fullLayout.xaxis, chart._fullLayout.yaxis];
const inView = (axis, value) => axis.c2p(value) >= 0 && axis.c2p(value) <= axis._length;
const unitOf = (axis) => Math.abs(axis.l2p(1) - axis.l2p(0));
const overTime = ({ data, layout }) => layout.xaxis.type === "date" && data.every(({ type }) => type !== "heatmap");

// The values in the stretch of time that is shown, and those just beyond it, which lines run to.
function valuesInView(chart) {
  const [x, y] = axesOf(chart);
  const shown = chart.calcdata.filter(([{ trace }]) => trace.visible === true);
  const values = shown.flatMap((points) =>
    points
      .filter((_, n) => x.c2p((points[n + 1] ?? points[n]).x) >= 0 && x.c2p((points[n - 1] ?? points[n]).x) <= x._length)
      .flatMap((point) => [point.y, point.ys, point.yh].map((value) => y.c2l(value))), // with whiskers
  );
  const grounded = shown.some(([{ trace }]) => trace.type === "bar" || trace.fill === "tozeroy" || trace.stackgroup);
  const zero = y.type !== "log" && (grounded || y.rangemode === "tozero");
  return values.filter(Number.isFinite).concat(zero ? [0] : []);
}

function followTime(chart, spec) {
  if (!overTime(spec)) return {};
  const values = chart._fullLayout.xaxis.autorange ? [] : valuesInView(chart);
  const { range } = spec.layout.yaxis;
  if (!values.length) return range ? { "yaxis.range": [...range] } : { "yaxis.autorange": true };
  const [low, high] = [Math.min, Math.max].map((pick) => values.reduce((a, b) => pick(a, b)));
  const margin = 0.08 * (high - low || Math.abs(high) || 1);
  return { "yaxis.range": [low - margin, high + margin] };
}

function logTicks(chart) {
  const { type, range } = chart._fullLayout.yaxis;
  if (type !== "log") return {};
  const decades = Math.abs(range[1] - range[0]);
  const rough = Math.abs(10 ** range[1] - 10 ** range[0]) / 4;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [5, 2, 1].find((digit) => digit * power <= rough * 1.001);
  const dtick = decades < 1 ? `L${step}` : decades < 3 ? "D2" : Math.ceil(decades / 8);
  return { "yaxis.dtick": dtick, "yaxis.tickformat": Math.max(...range.map(Math.abs)) < 6 ? ",.6~r" : ".3~g" };
}

// An axis that starts without its names gets them once all fit. Others show as many as do.
function namesOnAxes(chart, { layout }) {
  const changes = {};
  for (const axis of axesOf(chart)) {
    const { tickvals, ticktext, showticklabels } = layout[axis._name];
    if (!Array.isArray(tickvals) || !ticktext || tickvals.some((value, n) => value !== n)) continue;
    const step = Math.ceil(LINE / unitOf(axis));
    if (showticklabels === false) changes[`${axis._name}.showticklabels`] = step === 1;
    else changes[`${axis._name}.ticktext`] = ticktext.map((name, n) => (n % step ? "" : name));
  }
  return changes;
}

function roomForLegend(chart, spec) {
  const legend = chart.querySelector(".legend .bg")?.getAttribute("height") ?? 0;
  return { height: spec.height + Math.max(0, Math.round(legend) - 32) };
}

function wrappedName(chart, trace) {
  const letters = Math.floor((chart._fullLayout.width - 110) / (11 * LETTER));
  if (!trace.name || trace.showlegend === false || trace.name.length <= letters) return { name: trace.name };
  // A line breaks at a space if it can, and never inside an entity.
  const letter = "(?:&#?\\w+;|[^&])";
  const lines = trace.name.match(new RegExp(`${letter}{1,${letters}}(?: |$)|${letter}{1,${letters}}`, "gu"));
  return { name: lines.join("<br>") };
}

// Figures in cells shrink, then lose their decimals, then wait for a zoom.
function figuresInCells(chart, trace) {
  if (trace.type !== "heatmap" || !trace.texttemplate) return {};
  const [width, height] = axesOf(chart).map(unitOf);
  const whole = (text) => (Math.abs(text) >= 10 ? Math.round(text).toString() : text);
  const sizeOf = (rows) => (width - 3) / (0.9 * LETTER * Math.max(1, ...rows.flat().map((text) => text.length)));
  const text = sizeOf(trace.text) >= 8 ? trace.text : trace.text.map((row) => row.map(whole));
  const size = Math.floor(Math.min(trace.textfont?.size ?? 11, sizeOf(text), height));
  return { text: size < 7 ? text.map((row) => row.map(() => "")) : text, "textfont.size": Math.max(size, 7) };
}

// A point is named where its name covers no other name; in a crowd, no other point either.
function namesOnPoints(chart, { data }) {
  const [x, y] = axesOf(chart);
  const names = data.map((trace) => (trace.meta?.named ? trace.hovertext.map(() => "") : undefined));
  const points = data
    .flatMap((trace, t) => (names[t] && chart._fullData[t].visible === true ? trace.hovertext.map((name, n) => ({ t, n, name })) : []))
    .filter(({ t, n }) => inView(x, data[t].x[n]) && inView(y, data[t].y[n]))
    .map(({ t, n, name }) => ({ t, n, name, x: x.c2p(data[t].x[n]), y: y.c2p(data[t].y[n]), half: 3.3 * name.length + 2 }));
  const written = [];
  for (const p of points) {
    const onName = (q) => Math.abs(q.x - p.x) < p.half + q.half && Math.abs(q.y - p.y) < LINE + 2;
    const onPoint = (q) => Math.abs(q.x - p.x) < p.half + 2 && p.y - q.y > 1 && p.y - q.y < 2 * LINE;
    if (written.some(onName) || (points.length > 60 && points.some(onPoint))) continue;
    written.push(p);
    names[p.t][p.n] = p.name;
  }
  return names.map((text) => (text ? { text } : {}));
}

const layoutRules = [followTime, logTicks, namesOnAxes, roomForLegend];

// One rule can move what another measures, so they are applied until nothing changes.
function fit(chart, passes = 4) {
  const spec = specs[chart.dataset.chart];
  const differs = (object) => ([path, value]) =>
    JSON.stringify(path.split(".").reduce((part, key) => part?.[key], object)) !== JSON.stringify(value);
  const wanted = Object.assign({}, ...layoutRules.map((rule) => rule(chart, spec)));
  const layout = Object.fromEntries(Object.entries(wanted).filter(differs(chart.layout)));
  const styles = {};
  namesOnPoints(chart, spec).forEach((names, n) => {
    const style = { ...names, ...wrappedName(chart, spec.data[n]), ...figuresInCells(chart, spec.data[n]) };
    for (const [path, value] of Object.entries(style).filter(differs(chart.data[n]))) {
      (styles[path] ??= spec.data.map(() => undefined))[n] = value;
    }
  });
  if (!Object.keys({ ...layout, ...styles }).length) return;
  if (layout.height) chart.style.height = `${layout.height}px`;
  Plotly.update(chart, styles, structuredClone(layout));
  if (passes > 1) fit(chart, passes - 1);
}
