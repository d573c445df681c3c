// Times, in the viewer's zone.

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

export function localize(root) {
  for (const time of root.querySelectorAll("time")) {
    time.textContent = localTime(time.dateTime, time.dataset.style);
    time.title = new Date(time.dateTime).toLocaleString([], { dateStyle: "full", timeStyle: "long" });
  }
  for (const title of root.querySelectorAll("[data-time]")) {
    title.textContent = `From ${localTime(title.dataset.time)}: ${title.dataset.text}`;
  }
}
