// The contact pages: ticking all matches, and where the focus goes when a row or a comparison opens and closes.

function untickEverything() {
  const everything = document.querySelector("[name=everything]");
  if (everything && document.querySelector("[data-tick]:not(:checked)")) everything.checked = false;
}

const opened = () => document.querySelector("tr.editing, #comparison");
let shown = opened();

addEventListener("change", () => setTimeout(untickEverything));

document.addEventListener("refreshed", () => {
  untickEverything();
  const [before, now] = [shown, (shown = opened())];
  if (now === before || document.activeElement.closest("[data-instant]")) return;
  if (now) (now.querySelector(".field input") ?? now).focus();
  else document.getElementById(before.querySelector("[data-row]")?.dataset.row)?.focus();
});

addEventListener("keydown", (event) => {
  if (event.key === "Escape") event.target.closest("tr.editing")?.querySelector("[data-cancel]").click();
});
