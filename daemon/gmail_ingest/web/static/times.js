// Times, in the viewer's zone.

const LATELY_MS = 60 * 86400_000; // so recent that its year goes without saying

function localTime(text, style) {
  const moment = new Date(text);
  const now = new Date();
  const day = { month: "short", day: "numeric" };
  const clock = { hour: "numeric", minute: "2-digit", second: style === "second" ? "2-digit" : undefined };
  const isLately = style === "lately" && now - moment < LATELY_MS && moment.toDateString() !== now.toDateString();
  if (style === "day" || isLately) return moment.toLocaleDateString([], day);
  if (style === "date" || moment.getFullYear() !== now.getFullYear()) day.year = "numeric";
  if (style === "date" || (style === "lately" && moment.toDateString() !== now.toDateString())) return moment.toLocaleDateString([], day);
  return moment.toLocaleString([], moment.toDateString() === now.toDateString() ? clock : { ...day, ...clock });
}

export function localize(root) {
  for (const time of root.querySelectorAll("time")) {
    time.textContent = localTime(time.dateTime, time.dataset.style);
    time.title = new Date(time.dateTime).toLocaleString([], { dateStyle: "full", timeStyle: "long" });
  }
  for (const title of root.querySelectorAll("[data-time]")) {
    title.textContent = `From ${localTime(title.dataset.time)}: ${title.dataset.text}`;
  }
  for (const title of root.querySelectorAll("[data-until]")) {
    title.textContent = `${title.dataset.text}, until ${localTime(title.dataset.until, "date")}`;
  }
}
