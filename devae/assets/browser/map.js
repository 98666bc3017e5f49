// The live map, for the explorer and the report. nbs/views/live_map.ipynb describes its data.
// Names come from users, so they reach the page only as text nodes, never as markup.

const GALLERY = 60; // how many of the selected images are shown at first, and added by a click on More, at most
const MARGIN = 24; // CSS pixels around the points
const THUMBNAIL = 44; // its side in CSS pixels, on a map that is zoomed
const TOP = 65535; // an axis's values go from 0 to this

const STYLE = `
.devae-map { display: flex; flex-wrap: wrap; gap: 6px 12px; font-size: 13px; line-height: 1.4 }
.devae-map .bar { flex: 1 1 100%; display: flex; flex-wrap: wrap; gap: 4px 8px; align-items: center }
.devae-map select { max-width: 11em }
.devae-map select, .devae-map button { font: inherit; color: inherit; padding: 2px 8px; border-radius: 2px;
  background: var(--jp-layout-color1, Canvas); border: 1px solid #8888 }
.devae-map button:disabled { opacity: .4 }
.devae-map .plot { position: relative; flex: 3 1 24em; min-width: 0; height: 340px; outline: 1px solid #8886 }
.devae-map canvas { position: absolute; width: 100%; height: 100%; cursor: crosshair; touch-action: none }
.devae-map .side { flex: 2 1 15em; min-width: 0; max-height: 340px; overflow: hidden auto }
.devae-map .legend, .devae-map .gallery { display: flex; flex-wrap: wrap; gap: 2px 8px; margin: 0 0 6px }
.devae-map .legend span { overflow-wrap: anywhere }
.devae-map .swatch { display: inline-block; width: .9em; height: .9em; margin-right: .3em }
.devae-map figure { margin: 0; width: 64px; font-size: 10px; line-height: 1.2; overflow-wrap: anywhere }
.devae-map img { display: block; width: 64px; height: 64px; object-fit: contain }
.devae-map .tip { position: absolute; pointer-events: none; padding: 4px; border: 1px solid #888;
  background: var(--jp-layout-color1, Canvas) }
.devae-map .tip figure, .devae-map .tip img { width: 96px; height: auto; font-size: 12px }
.devae-map .tip img { max-height: 96px }
.devae-map small { flex: 1 1 100%; opacity: .8 }`;

const HELP = "Drag around points to select them. Ctrl and the wheel zoom in to the images, and Shift and a drag pan.";

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function figure({ name, picture }) {
  return element("figure", {}, element("img", { src: picture, alt: "" }), element("figcaption", {}, name));
}

function unpack(base64) {
  const text = atob(base64);
  const values = new Uint16Array(text.length / 2);
  for (let i = 0; i < values.length; i++) values[i] = text.charCodeAt(2 * i) | (text.charCodeAt(2 * i + 1) << 8);
  return values;
}

// "#rrggbb" as the low three bytes of a canvas pixel.
function pixel(colour) {
  return parseInt(colour.slice(5) + colour.slice(3, 5) + colour.slice(1, 3), 16);
}

const short = (value) => String(Number(value.toPrecision(3)));

// The colours that can be chosen: the labels, and then the latents. The first two axes are the embedding.
function colourings(data) {
  const plain = { name: "nothing", palette: ["#1f77b4"], legend: [], read: () => new Uint16Array(data.count) };
  const labels = data.colours.map((each) => ({ ...each, read: () => unpack(each.values) }));
  const latents = data.axes.slice(2).map((axis) => ({
    name: labels.some((label) => label.name === axis.name) ? `${axis.name} (latent)` : axis.name,
    palette: data.ramp,
    ends: [axis.low, axis.high].map(short),
    read: () => unpack(axis.values).map((value) => value >> 8),
  }));
  return [plain, ...labels, ...latents];
}

function legendOf(colouring, ramp) {
  const swatch = (background, width = "") => {
    const made = element("span", { className: "swatch" });
    Object.assign(made.style, { background, width });
    return made;
  };
  const entry = ([name, colour]) => element("span", {}, swatch(colour), name);
  const [low, high] = colouring.ends ?? [];
  const entries = colouring.ends
    ? [element("span", {}, `${low} `, swatch(`linear-gradient(to right, ${ramp})`, "8em"), high)]
    : colouring.legend.map(entry);
  return colouring.missing >= 0 ? [...entries, entry(["no value", colouring.palette[colouring.missing]])] : entries;
}

// The points inside `polygon`: a ray from such a point crosses an odd number of its edges.
function inside(polygon, xs, ys) {
  const rows = new Map(); // for each row of pixels, the edges that reach it
  polygon.forEach((from, i) => {
    const to = polygon[(i + 1) % polygon.length];
    for (let row = Math.floor(Math.min(from[1], to[1])); row <= Math.max(from[1], to[1]); row++) {
      (rows.get(row) ?? rows.set(row, []).get(row)).push([...from, ...to]);
    }
  });
  const found = [];
  for (let i = 0; i < xs.length; i++) {
    let odd = false;
    for (const e of rows.get(Math.floor(ys[i])) ?? []) {
      const crosses = e[1] > ys[i] !== e[3] > ys[i];
      if (crosses && xs[i] < e[0] + ((ys[i] - e[1]) * (e[2] - e[0])) / (e[3] - e[1])) odd = !odd;
    }
    if (odd) found.push(i);
  }
  return found;
}

// The points on a canvas. They are written straight into its pixels, which is fast without a GPU.
class Plot {
  constructor(count) {
    this.canvas = element("canvas", { role: "img", ariaLabel: "A point for each image" });
    this.xs = new Float32Array(count); // where each point was last drawn, in CSS pixels
    this.ys = new Float32Array(count);
    this.chosen = null; // 1 for each selected point
    this.lasso = [];
    this.marked = -1;
    this.fit();
  }

  fit() {
    this.view = { zoom: 1, x: 0, y: 0 };
    this.redraw();
  }

  // Zoom about a place on the canvas, by default its centre.
  zoom(factor, [x, y] = [this.width / 2, this.height / 2]) {
    const view = this.view;
    const by = Math.min(Math.max(view.zoom * factor, 1), 200) / view.zoom;
    this.view = { zoom: view.zoom * by, x: x + (view.x - x) * by, y: y + (view.y - y) * by };
    if (this.view.zoom < 1.001) this.fit();
    this.redraw();
  }

  pan(x, y) {
    this.view.x += x;
    this.view.y += y;
    this.redraw();
  }

  // Whether point `i` is on the canvas. A lasso may reach past its edge.
  shows(i) {
    const [x, y, half] = [this.xs[i], this.ys[i], this.side / 2];
    return x >= half && y >= half && x <= this.width - half && y <= this.height - half;
  }

  nearest([x, y]) {
    const { xs, ys } = this;
    let [best, least] = [-1, 10 ** 2];
    for (let i = 0; i < xs.length; i++) {
      const distance = (xs[i] - x) ** 2 + (ys[i] - y) ** 2;
      if (distance <= least) [best, least] = [i, distance];
    }
    return best;
  }

  // Draw at the next frame. If no point has changed, their last picture is used again.
  redraw(points = true) {
    this.stale ||= points;
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      this.draw();
    });
  }

  draw() {
    const { canvas } = this;
    [this.width, this.height] = [canvas.clientWidth, canvas.clientHeight];
    if (!this.width) return; // in a closed tab
    const ratio = Math.min(devicePixelRatio, 2);
    const [width, height] = [this.width, this.height].map((side) => Math.ceil(side * ratio));
    if (this.image?.width !== width || this.image.height !== height) {
      Object.assign(canvas, { width, height });
      this.image = new ImageData(width, height);
      this.stale = true;
    }
    if (this.stale) this.paint(ratio);
    this.stale = false;
    const context = canvas.getContext("2d");
    context.putImageData(this.image, 0, 0);
    context.setTransform(ratio, 0, 0, ratio, 0, 0);
    context.strokeStyle = context.fillStyle = getComputedStyle(canvas).color;
    this.overlay?.(context);
    this.ticks(context);
    context.beginPath();
    for (const corner of this.lasso) context.lineTo(...corner);
    context.closePath();
    context.stroke();
    if (this.marked >= 0) context.strokeRect(this.xs[this.marked] - 5, this.ys[this.marked] - 5, 10, 10);
  }

  // For each axis, the place of the value 0 and the pixels for each step up from it.
  scales() {
    const { zoom, x, y } = this.view;
    return [
      [x + MARGIN * zoom, (zoom * (this.width - 2 * MARGIN)) / TOP],
      [y + (this.height - MARGIN) * zoom, (-zoom * (this.height - 2 * MARGIN)) / TOP],
    ];
  }

  paint(ratio) {
    const { xs, ys, chosen, shades, palette, missing } = this;
    const { width, height, data } = this.image;
    const pixels = new Int32Array(data.buffer).fill(0);
    const [[left, right], [bottom, up]] = this.scales();
    const [across, upward] = this.axes.map((axis) => axis.values);
    const side = Math.round(ratio * Math.min(Math.max(220 * Math.sqrt(this.view.zoom / xs.length), 1), 6));
    this.side = side / ratio;
    for (let i = 0; i < xs.length; i++) {
      xs[i] = left + right * across[i];
      ys[i] = bottom + up * upward[i];
    }
    // The selected points, or else those that have a value, lie on top. So do rare classes.
    for (let layer = 0; layer < 2; layer++) {
      const opacity = (chosen && !layer ? 50 : 255) << 24;
      for (const i of this.order) {
        if ((chosen ? chosen[i] : +(shades[i] !== missing)) !== layer) continue;
        const x = Math.floor(xs[i] * ratio - side / 2 + 0.5);
        const y = Math.floor(ys[i] * ratio - side / 2 + 0.5);
        if (!this.shows(i)) continue;
        const colour = palette[shades[i]] | opacity;
        for (let row = y; row < y + side; row++) {
          for (let at = row * width + x, end = at + side; at < end; at++) pixels[at] = colour;
        }
      }
    }
  }

  ticks(context) {
    context.font = "10px sans-serif";
    this.scales().forEach(([start, step], vertical) => {
      const { low, high, numbered } = this.axes[vertical];
      if (!numbered) return;
      const rough = (high - low) / this.view.zoom / 7;
      const gap = [1, 2, 5, 10].map((n) => n * 10 ** Math.floor(Math.log10(rough))).find((n) => n >= rough);
      for (let n = Math.ceil(low / gap); n * gap <= high; n++) {
        const at = start + (step * TOP * (n * gap - low)) / (high - low);
        context.textAlign = vertical ? "left" : "center";
        context.fillText(Number((n * gap).toPrecision(6)), ...(vertical ? [2, at + 3] : [at, this.height - 3]));
      }
    });
  }
}

// Turn the pointer's events on `plot` into calls of `on.hover`, `on.click` and `on.lasso`.
function followPointer(plot, on) {
  const { canvas } = plot;
  const place = (event) => [event.offsetX, event.offsetY];
  let drag = null;
  canvas.onpointerdown = (event) => {
    if (event.button) return;
    canvas.setPointerCapture(event.pointerId);
    drag = { path: [place(event)], pans: event.shiftKey, moved: false };
    on.hover(-1);
  };
  canvas.onmousedown = (event) => {
    event.preventDefault(); // in Jupyter, Shift and a click would select cells
    event.stopPropagation();
  };
  canvas.onpointermove = (event) => {
    const [x, y] = place(event);
    if (!drag) return on.hover(plot.nearest([x, y]));
    const [first, last] = [drag.path[0], drag.path.at(-1)];
    drag.moved ||= Math.hypot(x - first[0], y - first[1]) > 4;
    drag.path.push([x, y]);
    if (drag.pans) return plot.pan(x - last[0], y - last[1]);
    plot.lasso = drag.path;
    plot.redraw(false);
  };
  canvas.onpointercancel = () => {
    [drag, plot.lasso] = [null, []];
    plot.redraw(false);
  };
  canvas.onpointerup = (event) => {
    if (drag && !drag.moved) on.click(plot.nearest(place(event)));
    else if (drag && !drag.pans) on.lasso(inside(drag.path, plot.xs, plot.ys).filter((i) => plot.shows(i)));
    canvas.onpointercancel();
  };
  canvas.onpointerleave = () => on.hover(-1);
  canvas.onwheel = (event) => {
    if (!event.ctrlKey && !event.metaKey) return; // the plain wheel scrolls the page
    event.preventDefault();
    on.hover(-1);
    plot.zoom(Math.exp(-Math.max(-50, Math.min(event.deltaY, 50)) / 150), place(event));
  };
}

// A function that shows a point's thumbnail in `tip`. At most one request is under way at a time.
function tooltip(tip, plot, source) {
  let [wanted, busy] = [-1, false];
  return async (point) => {
    if (point === wanted) return;
    wanted = point;
    tip.hidden ||= point < 0;
    if (busy) return;
    busy = true;
    for (let shown = -1; wanted >= 0 && shown !== wanted; ) {
      shown = wanted;
      tip.replaceChildren(...(await source.describe([shown])).map(figure));
      const [x, y] = [plot.xs[shown], plot.ys[shown]];
      tip.style.left = `${x < plot.width / 2 ? x + 14 : x - 120}px`;
      tip.style.top = `${Math.max(0, Math.min(y - 60, plot.height - 140))}px`;
      tip.hidden = wanted < 0;
    }
    busy = false;
  };
}

// A function that draws thumbnails on `plot` once it is zoomed: of one point in each cell of a grid.
// The grid moves with the points, so the same ones are shown while panning.
function thumbnails(plot, source) {
  const loaded = new Map();
  let busy = false;
  async function load(points) {
    busy = true;
    const described = await source.describe(points);
    const images = described.map(({ picture }) => element("img", { src: picture }));
    await Promise.allSettled(images.map((image) => image.decode()));
    if (loaded.size > 3000) loaded.clear();
    points.forEach((point, i) => loaded.set(point, images[i]));
    busy = false;
    plot.redraw(false);
  }
  return (context) => {
    const { xs, ys, view, width, height } = plot;
    const cells = new Map();
    for (let i = 0; view.zoom >= 2 && i < xs.length; i++) {
      if (xs[i] < 0 || ys[i] < 0 || xs[i] > width || ys[i] > height) continue;
      const [column, row] = [xs[i] - view.x, ys[i] - view.y].map((at) => at / (THUMBNAIL + 8));
      const off = Math.hypot((column % 1) - 0.5, (row % 1) - 0.5);
      const cell = Math.floor(column) * 1e5 + Math.floor(row);
      if (!(cells.get(cell)?.off < off)) cells.set(cell, { point: i, off });
    }
    const points = [...cells.values()].map(({ point }) => point);
    const shown = points.filter((point) => loaded.get(point)?.naturalWidth);
    for (const point of shown) {
      const image = loaded.get(point);
      const scale = THUMBNAIL / Math.max(image.naturalWidth, image.naturalHeight);
      const [wide, tall] = [image.naturalWidth * scale, image.naturalHeight * scale];
      context.globalAlpha = plot.chosen && !plot.chosen[point] ? 0.3 : 1;
      context.drawImage(image, xs[point] - wide / 2, ys[point] - tall / 2, wide, tall);
    }
    context.globalAlpha = 1;
    plot.canvas.ariaLabel = `A point for each image${shown.length ? `, and ${shown.length} thumbnails` : ""}`;
    const missing = points.filter((point) => !loaded.has(point));
    if (missing.length && !busy) load(missing);
  };
}

// Show `data` in `root`, and return a function that removes it. `state` holds the user's choices.
// `source` has describe(points), which resolves to their names and pictures, and save(points).
// It may have pick(point) and select(points), to hear of a click and of a lasso.
export function showMap(root, data, source, state = {}) {
  const [plot, colours] = [new Plot(data.count), colourings(data)];
  const tip = element("div", { className: "tip", role: "tooltip", hidden: true });
  const [legend, gallery, count] = ["legend", "gallery", "count"].map((className) => element("div", { className }));
  const button = (text, title, onclick) => element("button", { type: "button", title, onclick }, text);
  const save = button("Save CSV", "Save the selected images' names, codes and labels", () => source.save(state.selected));
  const more = button("More", "Show more of the selected images", () => showMore(state.selected, state.page + 1));
  const clear = button("Clear", "Select nothing", () => lasso([]));

  function menu(title, key, options, first) {
    const names = options.map((each, i) => element("option", { value: i }, each.name));
    const select = element("select", { ariaLabel: title }, ...names);
    select.value = state[key] ??= first;
    select.onchange = () => {
      state[key] = Number(select.value);
      if (key !== "colour") plot.fit();
      update();
    };
    return element("label", {}, `${title} `, select);
  }

  function update() {
    const colouring = colours[state.colour];
    plot.axes = [state.x, state.y].map((i) => ({ ...data.axes[i], values: unpack(data.axes[i].values), numbered: i > 1 }));
    plot.shades = colouring.read();
    plot.palette = Int32Array.from(colouring.palette, pixel);
    plot.missing = colouring.missing ?? -1;
    const counts = new Uint32Array(plot.palette.length);
    for (const shade of plot.shades) counts[shade]++;
    plot.order = Uint32Array.from(plot.shades.keys());
    if (colouring.legend) plot.order.sort((i, j) => counts[plot.shades[j]] - counts[plot.shades[i]]);
    legend.replaceChildren(...legendOf(colouring, data.ramp));
    plot.redraw();
  }

  function showSelected(points) {
    state.selected = points;
    plot.chosen = points.length ? new Uint8Array(data.count) : null;
    for (const point of points) plot.chosen[point] = 1;
    plot.redraw();
    save.disabled = clear.disabled = !points.length;
    gallery.replaceChildren();
    showMore(points, 0);
  }

  async function showMore(points, page) {
    state.page = page;
    const selected = `${points.length.toLocaleString("en")} selected`;
    const pages = Math.ceil(points.length / GALLERY);
    const next = points.filter((_, i) => i % pages === page); // each is spread over the whole selection
    [count.textContent, more.hidden] = [`${selected}. Waiting for the pictures…`, true];
    const described = next.length ? await source.describe(next) : [];
    if (state.selected !== points) return;
    gallery.append(...described.map(figure));
    more.hidden = gallery.children.length === points.length;
    count.textContent = more.hidden ? selected : `${selected}, of which ${gallery.children.length} are shown`;
  }

  function lasso(points) {
    source.select?.(points);
    showSelected(points);
  }

  function click(point) {
    if (point < 0) return;
    plot.marked = point;
    if (source.pick) source.pick(point);
    else lasso([point]);
  }

  const bar = element(
    "div",
    { className: "bar" },
    menu("Across", "x", data.axes, 0),
    menu("Up", "y", data.axes, 1),
    menu("Colour", "colour", colours, data.colours.length ? 1 : 0),
    button("+", "Zoom in", () => plot.zoom(1.5)),
    button("−", "Zoom out", () => plot.zoom(1 / 1.5)),
    button("Fit", "Show every point", () => plot.fit()),
    clear,
    save,
  );
  const parts = [
    element("style", {}, STYLE),
    bar,
    element("div", { className: "plot" }, plot.canvas, tip),
    element("div", { className: "side" }, legend, count, gallery, more),
    element("small", {}, `${data.note} ${source.pick ? "Click a point to load its image. " : ""}${HELP}`),
  ];
  root.replaceChildren(element("div", { className: "devae-map" }, ...parts));
  plot.overlay = thumbnails(plot, source);
  followPointer(plot, { hover: tooltip(tip, plot, source), click, lasso });
  update();
  showSelected(state.selected ?? []);
  const resizing = new ResizeObserver(() => plot.redraw());
  resizing.observe(plot.canvas);
  return () => {
    resizing.disconnect();
    root.replaceChildren();
  };
}

// In a report, everything is in the page. Python has already escaped the table's cells against formulas.
export function showInReport(root) {
  const { data, images, table } = JSON.parse(root.querySelector("script").textContent);
  const quoted = (cell) => (/[",\r\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
  showMap(root, data, {
    describe: async (points) => points.map((point) => images[point]),
    save(points) {
      const lines = [table[0], ...points.map((point) => table[point + 1])].map((row) => `${row.map(quoted)}\n`);
      const href = URL.createObjectURL(new Blob(lines, { type: "text/csv" }));
      element("a", { href, download: "selection.csv" }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    },
  });
}

// In the explorer, anywidget calls this, and the kernel is asked for what the pointer needs.
function render({ model, el }) {
  const waiting = new Map();
  const source = {
    describe: (points) =>
      new Promise((resolve) => {
        const request = Math.random(); // every view of the widget hears every answer
        waiting.set(request, resolve);
        model.send({ action: "describe", points, request });
      }),
    pick: (point) => model.send({ action: "pick", points: [point] }),
    select: (points) => model.send({ action: "select", points }),
    save: (points) => model.send({ action: "save", points }),
  };
  let [state, remove] = [{}, null];
  function show() {
    remove?.();
    const data = JSON.parse(model.get("data"));
    if (state.count !== data.count) state = { ...state, count: data.count, selected: [] };
    remove = showMap(el, data, source, state);
  }
  model.on("msg:custom", ({ request, images }) => {
    waiting.get(request)?.(images);
    waiting.delete(request);
  });
  model.on("change:data", show);
  show();
  return () => remove();
}

export default { render };
