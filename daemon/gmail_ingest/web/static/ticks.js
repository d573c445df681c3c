// Tick boxes in a list, and the one that selects them all.

const boxesOf = (form) => [...document.querySelectorAll("[data-tick]")].filter((box) => box.form === form);

function showCounts() {
  for (const all of document.querySelectorAll("[data-tick-all]")) {
    const boxes = boxesOf(all.form);
    const ticked = boxes.filter((box) => box.checked).length;
    all.checked = ticked > 0 && ticked === boxes.length;
    all.indeterminate = ticked > 0 && ticked < boxes.length;
    all.closest("label").querySelector("output").textContent = ticked ? `${ticked} selected` : "";
  }
}

addEventListener("change", ({ target }) => {
  if (target.matches("[data-tick-all]")) for (const box of boxesOf(target.form)) box.checked = target.checked;
  showCounts();
});
addEventListener("pageshow", showCounts);
document.addEventListener("refreshed", showCounts);

addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.matches("[type=checkbox]")) event.preventDefault();
});
