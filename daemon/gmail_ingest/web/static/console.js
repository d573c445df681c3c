// Every page works without this. It adds local times, refreshing, search as you type and a few keys.
"use strict";

const REFRESH_MS = 3000;
const TYPING_MS = 200;

function localTime(text, style) {
  const moment = new Date(text);
  const now = new Date();
  const day = { month: "short", day: "numeric" };
  const clock = { hour: "numeric", minute: "2-digit", second: style === "second" ? "2-digit" : undefined };
  if (style === "day") return moment.toLocaleDateString([], day);
  if (style === "date" || moment.getFullYear() !== now.getFullYear()) day.year = "numeric";
  if (style === "date") return moment.toLocaleDateString([], day);
  return moment.toLocaleString([], moment.toDateString() === now.toDateString() ? clock : { ...day, ...clock });
}

function localize(root) {
  for (const time of root.querySelectorAll("time")) {
    time.textContent = localTime(time.dateTime, time.dataset.style);
    time.title = new Date(time.dateTime).toLocaleString([], { dateStyle: "full", timeStyle: "long" });
  }
  for (const title of root.querySelectorAll("[data-time]")) {
    title.textContent = `From ${localTime(title.dataset.time)}: ${title.dataset.text}`;
  }
}

// A part is left alone while it is being pressed, or while text in it is selected.
let pressed = null;
addEventListener("pointerdown", (event) => (pressed = event.target));
for (const name of ["pointerup", "pointercancel"]) addEventListener(name, () => setTimeout(() => (pressed = null)));

function isInUse(part) {
  const selection = getSelection();
  return part.contains(pressed) || (!selection.isCollapsed && part.contains(selection.anchorNode));
}

function replaceParts(page) {
  for (const part of document.querySelectorAll("[data-part]")) {
    const fresh = page.getElementById(part.id);
    if (!fresh || fresh.innerHTML === part.innerHTML || isInUse(part)) continue;
    const focused = part.contains(document.activeElement) ? document.activeElement : null;
    const successor = focused && [...fresh.querySelectorAll("a, button")].find((element) =>
      focused.id ? element.id === focused.id : element.outerHTML === focused.outerHTML);
    if (focused && !successor) continue;
    part.replaceChildren(...fresh.childNodes);
    successor?.focus({ preventScroll: true });
  }
  for (const input of document.querySelectorAll("[data-follow]")) {
    // Until somebody types in it, an input shows its default.
    if (input !== document.activeElement) input.defaultValue = page.getElementById(input.id).defaultValue;
  }
}

let latestLoad = 0;

async function load(address) {
  const thisLoad = ++latestLoad;
  const offline = document.getElementById("offline");
  try {
    const response = await fetch(address, { headers: { "X-Refresh": "1" }, signal: AbortSignal.timeout(20000) });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (thisLoad !== latestLoad) return;
    if (response.redirected || (!response.ok && address !== location.href)) return location.assign(address);
    offline.hidden = response.ok;
    localize(page);
    if (response.ok) replaceParts(page);
    history.replaceState(null, "", address);
  } catch {
    offline.hidden = false;
  }
}

async function keepFresh() {
  if (!document.hidden) await load(location.href);
  setTimeout(keepFresh, REFRESH_MS);
}

localize(document);
if (document.querySelector("main.live")) setTimeout(keepFresh, REFRESH_MS);

const search = document.querySelector("[data-instant]");
let typing;
search?.addEventListener("input", () => {
  clearTimeout(typing);
  const filled = [...new FormData(search)].filter(([, value]) => value);
  typing = setTimeout(() => load(`${location.pathname}?${new URLSearchParams(filled)}`), TYPING_MS);
});

document.getElementById("select-all")?.addEventListener("change", (event) => {
  for (const box of document.querySelectorAll("input[name=ids]")) box.checked = event.target.checked;
});

addEventListener("click", (event) => {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(event.target);
});

addEventListener("keydown", (event) => {
  if (event.key === "Escape") document.querySelector(".menu[open]")?.removeAttribute("open");
  if (event.key === "/" && search && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    search.elements.q.select();
  }
});
