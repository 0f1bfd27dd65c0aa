// Unpacking what packing.py made.

async function inflated(id) {
  const letters = atob(document.getElementById(id).textContent);
  const bytes = new Uint8Array(letters.length);
  for (let n = 0; n < bytes.length; n++) bytes[n] = letters.charCodeAt(n);
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).arrayBuffer();
}

function unpacked({ packed, at, shape }, arrays) {
  const [rows, columns] = shape;
  const values = new (packed === "f4" ? Float32Array : Float64Array)(arrays, at, rows * (columns ?? 1));
  if (packed === "times") {
    // Plotly would shift numeric times into the reader's own time zone, so they become text.
    let time = 0;
    return Array.from(values, (step) => new Date((time += step)).toISOString().slice(0, -1));
  }
  if (columns === undefined) return values;
  return Array.from({ length: rows }, (_, row) => values.subarray(row * columns, (row + 1) * columns));
}

let specs; // each chart's data and layout, by name

// A browser that prints from the command line does so once the page has loaded. A frame whose
// document is open holds that moment back until the charts can be drawn.
const brake = document.body.appendChild(Object.assign(document.createElement("iframe"), { hidden: true }));
brake.contentDocument?.open();

const loaded = Promise.all(["plotly", "arrays"].map(inflated))
  .then(([plotly, arrays]) => {
    document.head.appendChild(document.createElement("script")).text = new TextDecoder().decode(plotly);
    const revive = (_, value) => (value?.packed ? unpacked(value, arrays) : value);
    specs = JSON.parse(document.getElementById("charts").textContent, revive);
  })
  .finally(() => {
    brake.contentDocument?.close();
    brake.remove();
  });
