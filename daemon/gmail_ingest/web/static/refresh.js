// Brings the page up to date in place, and says so when it cannot.
import { morph } from "./morph.js";
import { localize } from "./times.js";

const REFRESH_MS = 3000;
const PATIENCE_MS = 20000;

export const main = document.querySelector("main");
let shown = location.href; // the address that the page describes
let latest = 0;
let loading = 0;
let behind = false; // A load has failed, and the page owes it.
let hasActed = false; // The page owes an action's notice, and its forms need new tokens.

export const isStale = () => behind || withoutHash(shown) !== withoutHash(location.href);
const withoutHash = (address) => address.split("#")[0];

export function showTrouble(kind, text = "") {
  for (const banner of document.querySelectorAll("#trouble > *")) banner.hidden = banner.id !== kind;
  document.getElementById("refusal-text").textContent = text;
  document.getElementById("sign-in-again").search = new URLSearchParams({ next: location.pathname + location.search });
}

export const refusalIn = (page) => page.getElementById("refusal")?.textContent ?? "";
export const parse = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");

async function fetchPage(address, headers, isWanted) {
  let response, page;
  try {
    response = await fetch(address, { headers: { "X-Console": "1", ...headers }, signal: AbortSignal.timeout(PATIENCE_MS) });
    page = await parse(response);
  } catch {
    response = null;
  }
  if (!isWanted()) return null;
  const next = response?.headers.get("Location");
  if (next?.startsWith("/sign-in")) showTrouble("signed-out");
  else if (next) location.replace(next);
  else if (!response || !page.querySelector("main")) showTrouble("offline");
  else if (refusalIn(page) && !response.ok) showTrouble("refused", refusalIn(page));
  else showTrouble(null);
  if (!page?.getElementById("banners")) return null;
  localize(page);
  return page;
}

function morphBanners(page, options) {
  for (const id of ["banners", "notices"]) morph(document.getElementById(id), page.getElementById(id), options);
}

const noticeShown = () => ({ "X-Refresh": document.getElementById("notice")?.dataset.notice ?? "-" });

// Resolves to whether the page now describes its address.
export async function load({ afterAction = false, keepNotice = false } = {}) {
  const [thisLoad, address] = [++latest, location.href];
  hasActed ||= afterAction;
  const headers = hasActed ? {} : keepNotice ? noticeShown() : { "X-Refresh": "-" };
  loading++;
  const page = await fetchPage(address, headers, () => thisLoad === latest);
  loading--;
  if (thisLoad !== latest) return false;
  if (page && hasActed) morphBanners(page, { renewForms: true });
  const isGood = Boolean(page) && !refusalIn(page);
  if (isGood) {
    if (!hasActed) morphBanners(page);
    morph(document.getElementById("page"), page.getElementById("page"), { renewForms: hasActed });
    hasActed = false;
    [document.title, main.className, shown] = [page.title, page.querySelector("main").className, address];
    document.dispatchEvent(new Event("refreshed"));
  }
  behind = !isGood;
  main.toggleAttribute("data-stale", behind);
  return isGood;
}

async function refresh() {
  if (document.hidden || loading) return;
  if (main.matches(".live") || isStale()) return load({ keepNotice: true });
  const before = latest;
  const page = await fetchPage("/banners", noticeShown(), () => before === latest);
  if (page) morphBanners(page);
}

export async function keepFresh() {
  document.addEventListener("visibilitychange", refresh);
  addEventListener("pageshow", (event) => event.persisted && load({ afterAction: true }));
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
    await refresh().catch(reportError);
  }
}
