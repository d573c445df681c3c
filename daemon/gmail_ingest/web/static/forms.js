// Sends a form without leaving the page, which then either catches up or gives way to the page that follows.
import { followAddress } from "./query.js";
import { main, parse, refusalIn, showTrouble } from "./refresh.js";
import { withItsQuery } from "./trail.js";

const sending = new WeakSet();

function sayUndone(text) {
  const banner = document.getElementById("undone");
  banner.hidden = !text;
  document.getElementById("undone-text").textContent = text;
}

// Resolves to whether this page stays.
async function send(form, button) {
  const values = new FormData(form, button);
  const body = form.getAttribute("enctype") === "multipart/form-data" ? values : new URLSearchParams(values);
  const action = button?.getAttribute("formaction") ?? form.getAttribute("action") ?? location.href;
  const response = await fetch(action, { method: "POST", body, headers: { "X-Console": "1" } }).catch(() => null);
  const next = response?.headers.get("Location");
  if (!next) {
    const refusal = response && refusalIn(await parse(response));
    if (!refusal) showTrouble("offline");
    sayUndone(refusal ? `That was not done. ${refusal}` : "No answer came, so that may not have been done. It is safe to try again.");
    return true;
  }
  const target = new URL(withItsQuery(next), location);
  const isHere = target.pathname === location.pathname;
  if (!isHere || target.searchParams.has("answer") || new URLSearchParams(location.search).has("answer")) {
    if (isHere && !target.searchParams.has("answer")) location.replace(target);
    else location.assign(target);
    return false;
  }
  history.replaceState(null, "", target);
  if ((await followAddress({ afterAction: true })) && !document.querySelector("#notice[role=alert]")) {
    HTMLFormElement.prototype.reset.call(form);
    const menu = form.closest("details.menu[open]");
    menu?.removeAttribute("open");
    menu?.querySelector("summary").focus();
    document.dispatchEvent(new Event("refreshed"));
    // A form that has gone out of sight takes the focus with it. From the notice, Tab reaches Undo.
    const [notice, focused] = [document.getElementById("notice"), document.activeElement];
    if (notice && (focused === document.body || !focused.getClientRects().length)) {
      notice.tabIndex = -1;
      notice.focus({ preventScroll: true });
    }
  }
  return true;
}

addEventListener("submit", async (event) => {
  const [form, button] = [event.target, event.submitter];
  const method = button?.getAttribute("formmethod") ?? form.getAttribute("method");
  if (method !== "post" || !main.contains(form) || !document.getElementById("banners")) return;
  event.preventDefault();
  if (sending.has(form)) return;
  sending.add(form);
  sayUndone("");
  button?.setAttribute("aria-busy", "true");
  if (!(await send(form, button))) return addEventListener("pageshow", () => sending.delete(form), { once: true });
  sending.delete(form);
  button?.removeAttribute("aria-busy");
});

// By the second click of a double click, another button may have taken the place of the first.
addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest('button, a[href^="/api/"], a.button:not([rel=next])')) event.preventDefault();
}, { capture: true });

addEventListener("click", (event) => event.target.closest("[data-dismiss]")?.closest("#notice").remove());
