// The pages that led here in this tab, so that going back to one restores its search, filters and focus.

const isAnswer = new URLSearchParams(location.search).has("answer");
const trail = JSON.parse(sessionStorage.getItem("trail")) ?? [];
const save = () => sessionStorage.setItem("trail", JSON.stringify(trail));

const referrer = document.referrer.startsWith(`${location.origin}/`) ? new URL(document.referrer) : null;
const place = trail.findIndex((step) => step.path === location.pathname);
const here = trail[place] ?? { path: location.pathname, search: location.search };
if (place >= 0) trail.length = place;
else if (!referrer) trail.length = 0;
else if (!sessionStorage.getItem("trail")) trail.push({ path: referrer.pathname, search: referrer.search }); // a new tab
trail.push(here);

export function noteAddress() {
  if (!isAnswer) here.search = location.search;
  save();
}

export function withItsQuery(address) {
  const step = trail.find((other) => other.path === address && (other !== here || isAnswer));
  return step ? step.path + step.search : address;
}

function pointLinksBack() {
  for (const link of document.querySelectorAll("main a[href]")) {
    const address = link.getAttribute("href");
    if (withItsQuery(address) !== address) link.setAttribute("href", withItsQuery(address));
  }
}

if (here.left && here.search === location.search && !location.hash) {
  [...document.querySelectorAll("main a")].find((link) => link.getAttribute("href") === here.left)?.focus();
}
noteAddress();
pointLinksBack();
document.addEventListener("refreshed", pointLinksBack);

addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  if (!link) return;
  here.left = link.getAttribute("href");
  if (link.closest(".top, .sections")) sessionStorage.setItem("trail", "[]");
  else noteAddress();
});
