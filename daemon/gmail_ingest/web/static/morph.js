// Makes an element like a fresh one by changing only what differs, so that focus, typing, ticks and selected text stay.

// Not `element.id`: in a form, an input of that name stands in its way.
const attribute = (element, name) => element?.getAttribute(name) ?? "";

// Nodes with different keys are never made into each other, so a tick or typed text cannot move to another row.
function key(node) {
  if (node.nodeType !== Node.ELEMENT_NODE) return node.nodeName;
  if (attribute(node, "id")) return `${node.nodeName}#${attribute(node, "id")}`;
  if (node.matches("tr, li")) return `${node.nodeName} ${attribute(node.querySelector("a[href]"), "href")}`;
  if (node.matches("[type=checkbox], [type=radio]")) return `TICK ${node.name} ${node.value}`;
  if (node.matches("form")) return `FORM ${attribute(node, "action").split("?")[0]}`;
  return `${node.nodeName} ${attribute(node, "name")} ${node.classList[0] ?? ""}`;
}

function copyAttributes(element, fresh) {
  const names = new Set([...element.getAttributeNames(), ...fresh.getAttributeNames()]);
  names.delete("open"); // That is the user's choice.
  for (const name of names) {
    if (!fresh.hasAttribute(name)) element.removeAttribute(name);
    else if (element.getAttribute(name) !== fresh.getAttribute(name)) element.setAttribute(name, fresh.getAttribute(name));
  }
}

function morphNode(node, fresh, renewForms) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.data !== fresh.data) node.data = fresh.data;
    return;
  }
  if (node.matches("input[name=once]") && !renewForms) return;
  if (node.matches("[data-keep]")) return; // An open editor goes on showing, and sending, what it showed at first.
  copyAttributes(node, fresh);
  const unused = new Map();
  for (const child of node.childNodes) {
    const name = key(child);
    unused.get(name)?.push(child) ?? unused.set(name, [child]);
  }
  const pairs = [...fresh.childNodes].map((child) => [unused.get(key(child))?.shift(), child]);
  for (const child of [...unused.values()].flat()) child.remove();
  let place = node.firstChild;
  for (const [kept, child] of pairs) {
    if (kept) morphNode(kept, child, renewForms);
    while (kept?.nodeType === Node.ELEMENT_NODE && place?.nodeType === Node.TEXT_NODE) {
      const text = place;
      place = place.nextSibling;
      text.remove(); // It is put back in its turn. Moving the element instead would cost it the focus.
    }
    if (kept && kept === place) place = place.nextSibling;
    else node.insertBefore(kept ?? child, place);
  }
}

export function morph(element, fresh, { renewForms = false } = {}) {
  const around = [];
  for (let node = document.activeElement; node && element.contains(node); node = node.parentElement) around.push(node);
  morphNode(element, fresh, renewForms);
  if (!around.length || document.activeElement === around[0]) return;
  const nearest = around.find((node) => node.isConnected);
  if (nearest !== around[0]) nearest.tabIndex = -1; // Tab goes on from here, rather than from the top.
  nearest.focus({ preventScroll: true });
}
