import { ask, badge, byId, copyButton, dayStates, draw, each, element, icon, link, states } from "./dom.js";
import { closeJournal, journalNode, reasonNode, showJournal } from "./journal.js";

const weekdays = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
const moves = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -7, ArrowDown: 7 };
const compact = new Intl.NumberFormat("en", { notation: "compact" });
let place = {};
let sheet = {};
let isScrollDue = false;

const go = (changes) => (location.hash = link("calendar", { ...place, ...changes }));

byId("calendar-feed").addEventListener("change", (event) => go({ feed: event.target.value }));
byId("earlier").addEventListener("click", () => go({ month: sheet.earlier }));
byId("later").addEventListener("click", () => go({ month: sheet.later }));
byId("months").addEventListener("keydown", (event) => {
  const days = [...byId("months").querySelectorAll("button")];
  const target = days[days.indexOf(event.target) + moves[event.key]];
  if (!target) return;
  event.preventDefault();
  [event.target.tabIndex, target.tabIndex] = [-1, 0];
  target.focus();
});
byId("legend").append(...Object.keys(dayStates).map((state) => element("li", {}, badge(state))));

// Another feed's grid, or another day's command, must not stand in while this one is fetched.
export function turnTo(parameters) {
  if (!parameters.feed && place.feed) return;
  if (parameters.feed !== place.feed) clear();
  if (parameters.feed !== place.feed || parameters.day !== place.day) {
    closeJournal();
    empty("day");
  }
  place = parameters.feed ? parameters : {};
}

export function clear() {
  byId("sheet").hidden = byId("earlier").disabled = byId("later").disabled = true;
  ["months", "elsewhere", "day"].forEach(empty);
}

const empty = (id) => draw(byId(id), "nothing", () => []);

export async function show(_parameters, feeds, signal) {
  if (feeds.length === 0) throw new Error("There is no Datasource and no Output here.");
  place = { feed: feeds[0].id, ...place };
  draw(byId("calendar-feed"), feeds, () => feeds.map(({ id, label }) => element("option", { value: id }, label)));
  byId("calendar-feed").value = place.feed;
  const asked = place;
  const answer = await ask("calendar", asked, signal);
  if (JSON.stringify(asked) !== JSON.stringify(place)) return;
  sheet = answer;
  byId("sheet").hidden = byId("earlier").disabled = false;
  byId("later").disabled = !sheet.later;
  byId("meaning").textContent = sheet.meaning;
  byId("behind").hidden = !sheet.isBehind;
  const dates = sheet.months.flatMap((month) => month.days.map((day) => day.date));
  const entry = [place.day, sheet.today].find((date) => dates.includes(date)) ?? dates[0];
  draw(byId("months"), [sheet.months, sheet.today, place.day], () => sheet.months.map((month) => grid(month, entry)));
  draw(byId("elsewhere"), [sheet.trouble, place.feed], () => sheet.trouble && elsewhere(sheet.trouble));
  if (sheet.detail) showJournal(place.feed, sheet.detail, sheet.journalTakesPod);
  draw(byId("day"), sheet.detail, detail);
  if (isScrollDue) byId("day").firstChild.scrollIntoView({ block: "nearest" });
  isScrollDue = false;
}

// Tab stops at one day, and the arrow keys reach the others.
function grid(month, entry) {
  return element("div", { role: "group", "aria-label": month.title },
    element("h2", {}, month.title),
    element("div", { class: "grid" },
      weekdays.map((name) => element("span", { class: "weekday", "aria-hidden": "true" }, name)),
      Array.from({ length: month.blanks }, () => element("span")),
      month.days.map((day) => cell(day, entry))));
}

function cell({ date, state, inTrouble, summary, rows }, entry) {
  const label = `${date}: ${states[state].words}. ${summary}`;
  return element("button", {
    type: "button", id: `day-${date}`, class: `cell ${state}${inTrouble ? " trouble" : ""}`, tabindex: date === entry ? 0 : -1, "data-tip": label, "aria-label": label,
    "aria-pressed": String(date === place.day), "aria-current": date === sheet.today && "date", click: (event) => open(date, event),
  },
  element("span", { class: "number" }, String(Number(date.slice(-2)))),
  icon(state),
  element("span", { class: "rows" }, rows > 0 && compact.format(rows)));
}

const linkTo = (feed, day) => link("calendar", day ? { feed, day, month: day.slice(0, 7) } : { feed });

function elsewhere(days) {
  return [element("h3", {}, "In trouble in other months"), element("ul", {}, days.map(({ date, state, summary }) =>
    element("li", {}, element("a", { class: "trouble", href: linkTo(place.feed, date), "data-tip": `${state}. ${summary}` }, badge(state, date)))))];
}

function open(day, event) {
  go({ day });
  // In a narrow window the day is below the grid. The keyboard must not lose sight of its place there.
  isScrollDue = event.detail > 0;
}

function detail(day) {
  if (!day) return element("p", { class: "quiet" }, "Choose a day to see what it lacks, and the command that puts it right. The arrow keys move among the days.");
  return [
    element("div", { class: `heading${day.inTrouble ? " trouble" : ""}` }, element("h2", {}, day.title), badge(day.state)),
    element("p", {}, day.summary),
    day.lacks && element("ul", { class: `lines ${day.state}` }, day.lacks.map((line) => element("li", {}, line))),
    reasonNode,
    ...each(day.commands, command).flat(),
    ...neighbours("What it feeds", day.feeds),
    ...neighbours("What it is made from", day.sources),
    journalNode,
    ...runs(day.runs),
  ];
}

const command = ({ advice, line }) => [
  element("p", {}, unbroken(advice)),
  element("div", { class: "command" }, element("code", {}, unbroken(line)), copyButton(() => line))];

// A line should not break inside --to or a date.
const unbroken = (text) => text.split(/( )/).map((word) => (word.includes("-") ? element("span", { class: "word" }, word) : word));

function neighbours(title, list) {
  if (!list) return [];
  return [element("h3", {}, title), element("ul", { id: "neighbours", class: "runs" }, list.map(({ id, label, date, state, inTrouble, summary }) =>
    element("li", {},
      element("div", { class: `heading${inTrouble ? " trouble" : ""}` }, element("a", { id: `neighbour-${id}`, href: linkTo(id, date) }, label), state && badge(state)),
      element("p", {}, summary))))];
}

function runs(list) {
  if (!list) return [];
  return [element("h3", {}, "Kept Runs for this day"), element("ul", { class: "runs" }, list.map((run) =>
    element("li", {},
      element("div", { class: "heading" }, element("strong", {}, run.at), badge(run.state, run.words)),
      element("p", { class: "quiet" }, run.name),
      element("p", { class: "whole" }, unbroken(run.message)),
      each(run.notes, (note) => element("p", { class: "run-note" }, note)))))];
}
