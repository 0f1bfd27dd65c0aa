// Sorting: figures from the largest, names from A, then the other way. "n/a" stays at the bottom.

const collator = new Intl.Collator(undefined, { numeric: true });

function compare(a, b, sign) {
  const tier = (cell) => ("order" in cell.dataset ? 0 : cell.textContent === "n/a" ? 2 : 1);
  const within = tier(a) ? collator.compare(a.textContent, b.textContent) : a.dataset.order - b.dataset.order;
  return tier(a) - tier(b) || sign * within;
}

for (const heading of all(".sortable th")) {
  heading.addEventListener("click", () => {
    const body = heading.closest("table").tBodies[0];
    const cells = [...body.rows].map((row) => row.cells[heading.cellIndex]);
    const figures = cells.some((cell) => "order" in cell.dataset && !cell.matches(".name"));
    const sign = { ascending: -1, descending: 1 }[heading.getAttribute("aria-sort")] ?? (figures ? -1 : 1);
    for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    body.replaceChildren();
    for (const cell of cells.sort((a, b) => compare(a, b, sign))) body.append(cell.parentNode);
  });
}

const widths = (table) => [...table.rows[0].cells].map((cell) => cell.getBoundingClientRect().width);
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const roomIn = (box) => box.clientWidth / (Number(getComputedStyle(box).columnCount) || 1);
const tooWide = (table) => sum(widths(table)) > roomIn(table.parentNode) + 1;

// The columns that name a row stay in sight, as many of them as leave room for the figures.
function pin(table) {
  const room = tooWide(table) ? 0.6 * table.parentNode.clientWidth : 0;
  const naming = widths(table).slice(0, table.dataset.pinned);
  naming.forEach((width, column) => {
    const left = sum(naming.slice(0, column));
    for (const { cells } of table.rows) {
      const pinned = cells[column].classList.toggle("pinned", left + width <= room);
      cells[column].style.left = pinned ? `${left}px` : "";
    }
  });
}
const pinAll = () => all("table").forEach(pin);
pinAll();
addEventListener("resize", pinAll);

// Paper cannot scroll, so a wide table is printed in parts, each with the columns that name a row.
function part(table) {
  const sizes = widths(table);
  const pinned = Number(table.dataset.pinned);
  const room = roomIn(table.parentNode) - sum(sizes.slice(0, pinned));
  for (let start = pinned, stop; start < sizes.length; start = stop) {
    stop = start + 1;
    while (stop < sizes.length && sum(sizes.slice(start, stop + 1)) <= room) stop++;
    const copy = table.cloneNode(true);
    copy.classList.add("part");
    for (const row of copy.rows) {
      row.replaceChildren(...[...row.cells].filter((_, n) => n < pinned || (start <= n && n < stop)));
    }
    table.parentNode.append(copy);
  }
  table.classList.add("parted");
}
addEventListener("beforeprint", () => all("table").filter(tooWide).forEach(part));
addEventListener("afterprint", () => {
  all(".part").forEach((copy) => copy.remove());
  all(".parted").forEach((table) => table.classList.remove("parted"));
  pinAll();
});
