// On a slow line people type and tick before the modules have come. This runs first, and tells them of it afterwards.
{
  const missed = { input: new Set(), change: new Set() };
  const listening = new AbortController();
  for (const [type, targets] of Object.entries(missed)) {
    addEventListener(type, ({ target }) => targets.add(target), { capture: true, signal: listening.signal });
  }
  addEventListener("DOMContentLoaded", () => {
    listening.abort();
    for (const [type, targets] of Object.entries(missed)) {
      for (const target of targets) target.dispatchEvent(new Event(type, { bubbles: true }));
    }
  });
}
