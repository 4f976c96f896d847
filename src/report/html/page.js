function addButton(after, text, action) {
  const button = document.createElement("button");
  button.textContent = text;
  button.onclick = () => action(button);
  after.after(button);
}

// A plot that shares its neighbour's legend gets its own when it stands alone.
function standingAlone(plot) {
  const copy = plot.cloneNode(true), legend = copy.querySelector("[data-height]");
  if (legend) {
    const height = copy.viewBox.baseVal.height + Number(legend.dataset.height);
    legend.removeAttribute("display");
    copy.viewBox.baseVal.height = height;
    for (const part of [copy, copy.querySelector("rect")]) part.setAttribute("height", height);
  }
  return copy;
}

for (const plot of document.querySelectorAll("figure > svg")) {
  const name = plot.closest("[data-name]").dataset.name + " " + plot.getAttribute("aria-label");
  addButton(plot, "Save SVG", () => {
    const text = new XMLSerializer().serializeToString(standingAlone(plot));
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([text], { type: "image/svg+xml" }));
    link.download = name.replace(/[^\p{L}\p{N}.]+/gu, "-").replace(/^[-.]+/, "").slice(0, 200) + ".svg";
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60000);
  });
}

// navigator.clipboard is absent from a page that came over plain HTTP, and this is not.
for (const command of document.querySelectorAll(".command"))
  addButton(command, "Copy", button => {
    getSelection().selectAllChildren(command);
    if (document.execCommand("copy")) button.textContent = "Copied";
  });

function unfold(hash) {
  const target = document.getElementById(hash.slice(1));
  if (target instanceof HTMLDetailsElement) target.open = true;
}
addEventListener("click", event => unfold(event.target.hash || ""));
unfold(location.hash);
