// A slider that displays the kernel's value, and tells the kernel only what the user does.
// It never saves the model, so nothing that the kernel sends can come back as a move.
function render({ model, el }) {
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const label = make("label", { className: "widget-label tex2jax_ignore mathjax_ignore" });
  const range = make("input", { type: "range", step: "any" });
  const readout = make("input", { type: "text", className: "widget-readout", inputMode: "decimal" });
  const factor = () => (model.get("unit") === "%" ? 100 : 1);
  const digits = () => Math.max(0, Math.ceil(-Math.log10(model.get("step") * factor()) - 1e-9));
  const write = (value) => (readout.value = (value * factor()).toFixed(digits()).replace(/^-(?=[0.]+$)/, "") + model.get("unit"));
  let [unanswered, waiting, isHeld, isTyped] = [0, null, false, false];

  function display() {
    label.textContent = range.ariaLabel = model.get("description");
    readout.ariaLabel = `The value of ${model.get("description")}`;
    range.disabled = readout.disabled = model.get("disabled");
    if (unanswered || isHeld) return; // the kernel is behind the user
    Object.assign(range, { min: model.get("min"), max: model.get("max") });
    range.value = model.get("value");
    if (!isTyped) write(model.get("value"));
  }

  // While the kernel is busy, only the newest place of a drag waits for it.
  function move(value, dragging = false) {
    [range.value, isTyped] = [value, false];
    write(value);
    waiting = dragging && unanswered ? value : null;
    if (waiting !== null) return;
    unanswered++;
    model.send({ value, dragging });
  }

  range.onpointerdown = () => (isHeld = true);
  range.onpointerup = range.onpointercancel = () => {
    isHeld = false;
    setTimeout(display); // after the change that this release brings
  };
  range.oninput = () => move(range.valueAsNumber, true);
  range.onchange = () => move(range.valueAsNumber);
  range.onkeydown = (event) => {
    const steps = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 }[event.key];
    if (!steps) return;
    event.preventDefault();
    event.stopPropagation(); // or Jupyter would go to another cell
    const [value, wraps] = [range.valueAsNumber + steps * model.get("step"), model.get("unit") === "°"];
    move(wraps ? ((value + 540) % 360) - 180 : Math.min(Math.max(value, model.get("min")), model.get("max")));
  };
  readout.oninput = () => (isTyped = true);
  readout.onblur = readout.onkeydown = (event) => {
    if (!isTyped || (event.key && event.key !== "Enter")) return;
    const value = Number(readout.value.replace(",", ".").replace("−", "-").replace(/[%°]\s*$/, "").trim() || NaN);
    isTyped = false;
    if (Number.isFinite(value)) move(value / factor());
    else display();
  };
  model.on("msg:custom", () => {
    unanswered = Math.max(0, unanswered - 1);
    if (waiting !== null) move(waiting, true);
    else setTimeout(display);
  });
  for (const name of ["value", "min", "max", "description", "disabled"]) model.on(`change:${name}`, display);
  display();
  el.classList.add("jupyter-widgets", "widget-slider", "devae-slider");
  el.append(label, range, readout);
}

export default { render };
