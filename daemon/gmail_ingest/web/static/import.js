// A browser shows no answer that comes while it is still sending, so too large a file is refused here.
addEventListener("change", ({ target }) => {
  if (!target.dataset.mostBytes) return;
  const most = Number(target.dataset.mostBytes);
  const size = [...target.files].reduce((sum, file) => sum + file.size + 1000, 0);
  target.setCustomValidity(size > most ? `That is more than ${most / 1e6} MB; split it.` : "");
  target.reportValidity();
});

// Import does what the preview shows, so it waits until a changed column or encoding has been previewed.
addEventListener("change", ({ target }) => {
  if (!target.matches("#choices select")) return;
  document.getElementById("import")?.setAttribute("disabled", "");
  document.getElementById("update").classList.add("primary");
  document.getElementById("outdated").hidden = false;
});
