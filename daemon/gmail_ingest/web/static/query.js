// The address, the controls, the rows, the count and the export describe one query. The address leads.
import { isStale, load } from "./refresh.js";
import { noteAddress } from "./trail.js";

const TYPING_MS = 200;
const USES_THE_QUERY = 'a[href^="/api/"], a[data-in-place], form:not([data-instant]) button, button[formaction]';

const controls = () => document.querySelector("form[data-instant]");
let typing = null;

// Rows show their dates in the browser's zone, so a chosen day begins there too. A bare date would be taken as UTC.
function startOf(day) {
  const minutes = -Math.round(new Date(`${day}T00:00`).getTimezoneOffset());
  const offset = new Date(Math.abs(minutes || 0) * 60_000).toISOString().slice(11, 16);
  return minutes ? `${day}T00:00${minutes < 0 ? "-" : "+"}${offset}` : day;
}

function addressOfControls() {
  const [form, query] = [controls(), new URLSearchParams(location.search)];
  for (const name of ["cursor", "answer", ...[...form.elements].map((control) => control.name)]) query.delete(name);
  for (const [name, value] of new FormData(form)) {
    if (value) query.append(name, form.elements[name].type === "date" ? startOf(value) : value);
  }
  return location.pathname + (String(query) ? `?${query}` : "");
}

function followControls() {
  if (typing !== null) history.replaceState(null, "", addressOfControls());
  clearTimeout(typing);
  typing = null;
  noteAddress();
}

function search() {
  followControls();
  return load();
}

export async function followAddress(options) {
  noteAddress();
  const isLoaded = await load(options);
  if (isLoaded && typing === null && addressOfControlsDiffers()) controls().reset();
  return isLoaded;
}

function addressOfControlsDiffers() {
  const query = new URLSearchParams(location.search);
  query.delete("cursor");
  const sorted = (parameters) => String([...parameters].filter(([, value]) => value).sort());
  return controls() && sorted(query) !== sorted(new URL(addressOfControls(), location).searchParams);
}

controls()?.setAttribute("autocomplete", "off"); // Or else Back restores controls that the address no longer has.
addEventListener("pageshow", () => typing === null && addressOfControlsDiffers() && controls().reset());

addEventListener("input", (event) => {
  if (!event.target.name || !event.target.form?.matches("[data-instant]")) return;
  clearTimeout(typing);
  typing = setTimeout(search, TYPING_MS);
});

addEventListener("submit", (event) => {
  if (!event.target.matches("[data-instant]") || event.submitter?.hasAttribute("formaction")) return;
  event.preventDefault();
  typing ??= 0;
  search();
});

// Whatever depends on the query waits until the page has caught up with the controls.
addEventListener("click", async (event) => {
  const wasTyping = typing !== null;
  if (wasTyping && event.target.closest("a[href], button")) followControls();
  const used = event.target.closest("#page *")?.closest(USES_THE_QUERY);
  if (!used || !controls() || !isStale()) return void (wasTyping && typing === null && load());
  event.preventDefault();
  event.stopImmediatePropagation();
  if ((await load()) && used.isConnected) used.click();
}, { capture: true });

addEventListener("click", async (event) => {
  const link = event.target.closest("a[data-in-place]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const list = link.closest(".pager")?.parentElement;
  history.pushState(null, "", link.href);
  if ((await followAddress()) && list?.getBoundingClientRect().top < 0) list.scrollIntoView();
});

addEventListener("popstate", () => isStale() && followAddress());
