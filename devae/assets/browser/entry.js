// A text box that sends its text when Enter is pressed, and at no other time.
function render({ model, el }) {
  const input = document.createElement("input");
  const hint = () => (input.placeholder = input.ariaLabel = model.get("hint"));
  input.type = "text";
  input.onkeydown = (event) => {
    if (event.key === "Enter" && !event.isComposing && input.value) model.send({ text: input.value });
  };
  model.on("msg:custom", () => (input.value = "")); // the kernel has accepted the text
  model.on("change:hint", hint);
  hint();
  el.classList.add("jupyter-widgets", "widget-inline-hbox", "widget-text");
  el.append(input);
}

export default { render };
