// Drawing, and what the reader does to a chart.

const touch = matchMedia("(pointer: coarse)").matches;

function layoutOf(spec, width) {
  const { meta, ...layout } = structuredClone(spec.layout);
  if (layout.xaxis.type === "date") {
    const daily = spec.data.every(({ x }) => x.every((time) => time.endsWith("T00:00:00.000")));
    layout.xaxis.hoverformat ||= daily ? "%Y-%m-%d" : "%Y-%m-%d %H:%M";
  }
  layout.yaxis.fixedrange = overTime(spec); // it follows the stretch of time that is shown
  layout.legend = { ...layout.legend, maxheight: 10_000 };
  return { ...layout, width, height: spec.height, dragmode: touch ? false : "zoom" };
}

// A chart is made once and then only resized, so that it keeps its zoom and its hidden lines.
function draw(chart) {
  if (!specs) return loaded.then(() => draw(chart));
  const width = chart.clientWidth;
  if (!width || chart.layout?.width === width) return;
  if (chart.layout) {
    Plotly.update(chart, {}, { width });
    return fit(chart);
  }
  const spec = Object.assign(specs[chart.dataset.chart], { height: chart.clientHeight });
  const config = {
    displaylogo: false,
    displayModeBar: true,
    doubleClick: "reset",
    showTips: false,
    modeBarButtons: [["zoom2d", "pan2d", "resetScale2d", "toImage"]],
    toImageButtonOptions: { filename: chart.dataset.chart, scale: 2 },
  };
  const traces = spec.data.map((trace) => ({ ...trace, textfont: { ...trace.textfont } }));
  const drawing = Plotly.newPlot(chart, traces, layoutOf(spec, width), config);
  fit(chart);
  chart.on("plotly_restyle", () => fit(chart));
  chart.on("plotly_relayout", ({ dragmode }) => {
    if (touch) arm(dragmode && !(armed?.chart === chart && armed.dragmode === dragmode) ? { chart, dragmode } : null);
    fit(chart);
  });
  if (spec.layout.meta?.shows) chart.on("plotly_click", ({ points }) => showPair(spec.layout.meta.shows, points[0]));
  drawing.then(() => (chart.dataset.drawn = ""));
}

// On a touch screen a drag scrolls the page. Zoom and Pan take one drag, or a second tap, and let go.
let armed = null;
function arm(next) {
  if (armed && armed.chart !== next?.chart) Plotly.update(armed.chart, {}, { dragmode: false });
  armed = next;
}
addEventListener("touchstart", ({ target }) => armed && !armed.chart.contains(target) && arm(null));

// A click on a cell of a matrix puts that pair in the chart that follows one through several.
function showPair(name, { pointIndex: [row, column], x, y }) {
  const chart = all(".chart").find(({ dataset }) => dataset.chart === name);
  const { data, layout } = specs[name];
  const pair = { name: `${y} and ${x}`, y: layout.meta.matrices.map((of) => specs[of].data[0].z[row][column]) };
  Object.assign(data.at(-1), pair);
  draw(chart);
  Plotly.restyle(chart, { y: [pair.y] }, data.length - 1);
}

// A chart is drawn when it comes near the screen, and again there if its width has changed.
const near = new Set();
const approach = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) near[isIntersecting ? "add" : "delete"](target);
    drawNear();
  },
  { rootMargin: "200px" },
);
const drawNear = () => near.forEach((chart) => setTimeout(draw, 0, chart));
all(".chart").forEach((chart) => approach.observe(chart));
addEventListener("resize", drawNear);
addEventListener("beforeprint", () => all(".chart").forEach(draw));
addEventListener("afterprint", drawNear);
