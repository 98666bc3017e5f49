// A button that sends a file in pieces: Jupyter closes the connection on a message of over 10 MB.
const PIECE = 4_000_000;

function render({ model, el }) {
  const input = Object.assign(document.createElement("input"), { type: "file", hidden: true });
  const button = Object.assign(document.createElement("button"), {
    className: "jupyter-widgets jupyter-button widget-button",
    textContent: "Upload",
    title: "Start from an image file",
    onclick: () => input.click(),
  });
  button.style.width = "auto";
  input.onchange = async () => {
    const [file] = input.files;
    if (!file) return;
    const { name, size } = file;
    button.disabled = true;
    try {
      // A file that is too large is announced without its content, and the kernel says why.
      const content = size > model.get("most") ? new ArrayBuffer(0) : await file.arrayBuffer();
      for (let start = 0; start === 0 || start < content.byteLength; start += PIECE) {
        model.send({ name, size, start }, undefined, [content.slice(start, start + PIECE)]);
      }
    } finally {
      button.disabled = false;
      input.value = ""; // so that the same file can be chosen again
    }
  };
  el.append(button, input);
}

export default { render };
