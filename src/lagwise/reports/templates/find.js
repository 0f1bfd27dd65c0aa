// The search box marks an asset in every chart and table that has it.

const box = document.getElementById("find");
const [answer, next] = all("output, button", box.form);
const MOST_FOUND = 8;
const MARK = "#b0006d";
let sought = [];
let places = [];

const assetsOf = (chart) => specs[chart.dataset.chart].layout.meta?.assets;
const everyName = () =>
  [...new Set([...all(".name").map((name) => name.textContent), ...all(".chart").flatMap((chart) => assetsOf(chart)?.names ?? [])])];

// An asset is a point, or a row, a column or both. Plotly would read tags in its name.
function marks(chart, { layout }) {
  const assets = layout.meta?.assets;
  if (!assets) return {};
  const shapes = structuredClone(layout.shapes ?? []);
  const annotations = structuredClone(layout.annotations ?? []);
  for (const n of sought.map((name) => assets.names.indexOf(name)).filter((n) => n >= 0)) {
    const [x, y] = [assets.x?.[n], assets.y?.[n]];
    const band = { type: "rect", line: { color: MARK, width: 1 }, xref: "paper", yref: "paper", x0: 0, x1: 1, y0: 0, y1: 1 };
    if (!assets.points && assets.x) shapes.push({ ...band, xref: "x", x0: x - 0.5, x1: x + 0.5 });
    if (!assets.points && assets.y) shapes.push({ ...band, yref: "y", y0: y - 0.5, y1: y + 0.5 });
    const [across, down] = axesOf(chart);
    annotations.push({
      text: assets.names[n].replace(/[&<>$%]/g, (letter) => `&#${letter.charCodeAt(0)};`),
      ...(assets.x ? { x } : { x: 1, xref: "paper" }),
      ...(assets.y ? { y } : { y: 0.9, yref: "paper" }),
      ax: assets.x && across.l2p(x) < across._length / 2 ? 40 : -40,
      ay: assets.y && down.l2p(y) > down._length / 2 ? -24 : 24,
      arrowcolor: MARK,
      arrowwidth: 1.5,
      bgcolor: MARK,
      font: { color: "#fff", size: 12 },
    });
  }
  if (!sought.length && !chart.layout.annotations) return {};
  return { shapes, annotations };
}

function find() {
  const query = box.value.trim().toLowerCase();
  const partly = query ? everyName().filter((name) => name.toLowerCase().includes(query)) : [];
  const exactly = partly.filter((name) => name.trim().toLowerCase() === query);
  sought = exactly.length ? exactly : partly.length <= MOST_FOUND ? partly : [];
  for (const name of all(".name")) name.classList.toggle("found", sought.includes(name.textContent));
  for (const name of all(".rest > .found")) unfold(name.parentNode.previousElementSibling, true);
  for (const name of all("details .found")) name.closest("details").open = true;
  for (const name of all(".long .found")) {
    const list = name.closest(".long");
    list.scrollTop += name.getBoundingClientRect().top - list.getBoundingClientRect().top - list.clientHeight / 2;
  }
  for (const chart of all(".chart")) if (chart.layout && assetsOf(chart)) fit(chart);
  places = all(".chart, .found").filter((place) => !place.matches(".chart") || sought.some((name) => assetsOf(place)?.names.includes(name)));

  const marked = `${sought.join(", ")}: marked in ${places.length} place${places.length === 1 ? "" : "s"}`;
  answer.value = !query ? "" : sought.length ? marked : partly.length ? `${partly.length} names match` : "Not on this page";
  next.hidden = !places.length;
  box.form.classList.toggle("active", Boolean(query));
}

// Not on submit, which a notebook's frame forbids.
function visitNext(event) {
  event.preventDefault();
  places[0]?.scrollIntoView({ block: "center" });
  places.push(...places.splice(0, 1));
}

layoutRules.push(marks);
loaded.then(() => {
  box.list.append(...everyName().sort(collator.compare).map((name) => new Option(name)));
  box.addEventListener("input", find);
  box.addEventListener("keydown", (event) => event.key === "Enter" && visitNext(event));
  next.addEventListener("click", visitNext);
  if (box.value) find();
});
