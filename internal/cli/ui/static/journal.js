// The open day's journal, and the reason that only the journal has whole.
// On a cluster each reading takes a pod. So a day is read when it is opened, and again only when someone asks.
import { ask, draw, element } from "./dom.js";

export const reasonNode = element("p", { id: "reason", class: "whole" });
export const journalNode = element("div", { id: "journal" });

// The last reading of each day.
const readings = new Map();
let open = null;
let underWay = new AbortController();

export function closeJournal() {
  underWay.abort();
  open = null;
}

export function showJournal(feed, day, takesPod) {
  const key = `${feed} ${day.date}`;
  const isOpening = key !== open?.key;
  open = { key, feed, day, takesPod };
  const last = readings.get(key);
  const isDue = takesPod ? !last || (isOpening && (last.error || last.version !== day.version)) : !last?.isUnderWay;
  if (day.hasJournal && isDue) read();
  paint();
}

async function read() {
  const { key, feed, day } = open;
  underWay.abort();
  const { signal } = (underWay = new AbortController());
  const reading = { ...readings.get(key), isUnderWay: true, version: day.version };
  readings.set(key, reading);
  paint();
  try {
    Object.assign(reading, await ask("journal", { feed, day: day.date, reason: day.reason }, signal), { cutReason: day.reason, error: "" });
  } catch (error) {
    reading.error = error.message;
  }
  reading.isUnderWay = false;
  if (open) paint();
}

function paint() {
  const { key, day, takesPod } = open;
  const reading = readings.get(key) ?? {};
  const reason = reading.cutReason === day.reason ? reading.reason : day.reason;
  reasonNode.hidden = !reason;
  draw(reasonNode, reason, () => [element("strong", {}, "Why: "), reason]);
  const isWaiting = takesPod && reading.isUnderWay;
  const isOld = takesPod && reading.version !== day.version;
  const { lines, error } = reading;
  draw(journalNode, [day.hasJournal, isWaiting, isOld, lines, error], () => day.hasJournal && [
    element("h3", {}, "In the journal"),
    lines && element("ul", { class: "lines none whole" }, lines.map((line) => element("li", {}, line))),
    ...(isWaiting ? [element("p", { class: "quiet" }, "A pod is reading it…")] : [
      lines === null && !error && element("p", { class: "quiet" }, "Nothing was read or sent."),
      error && element("p", { class: "problem whole" }, error),
      isOld && element("p", { class: "quiet" }, "The feed has run since this was read."),
      takesPod && (error || isOld) && element("button", { type: "button", id: "read-again", click: read }, "Read again")]),
  ]);
}
