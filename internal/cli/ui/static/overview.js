import { ask, badge, byId, each, element, icon, link, shape, states } from "./dom.js";

export async function show(_parameters, _feeds, signal) {
  const rows = await ask("overview", {}, signal);
  byId("feeds").hidden = rows.length === 0;
  byId("no-feeds").hidden = rows.length > 0;
  const needy = rows.filter((feed) => feed.needsAttention).length;
  byId("tally").hidden = rows.length === 0;
  mend(byId("tally"), [new Text(`${needy} of ${rows.length} ${needy === 1 ? "needs" : "need"} attention.`)]);
  byId("feeds").classList.toggle("no-runs", !rows.some((feed) => feed.points));
  const focused = document.activeElement.id;
  mend(byId("feed-rows"), rows.map(row));
  if (focused) byId(focused)?.focus({ preventScroll: true });
}

// Some age changes at nearly every refresh. mend replaces only what differs, so that a selected message stays selected.
function mend(node, children) {
  children.forEach((fresh, i) => {
    const old = node.childNodes[i];
    if (!old) node.append(fresh);
    else if (old.cloneNode().isEqualNode(fresh.cloneNode())) mend(old, [...fresh.childNodes]);
    else old.replaceWith(fresh);
  });
  while (node.childNodes.length > children.length) node.lastChild.remove();
}

export function clear() {
  byId("feeds").hidden = byId("no-feeds").hidden = byId("tally").hidden = true;
}

const exact = (count) => count.toLocaleString("en");

function row(feed) {
  return element("tr", {},
    element("th", { scope: "row" },
      element("a", { id: `open-${feed.id}`, href: link("calendar", { feed: feed.id }) }, feed.label),
      element("a", { id: `edit-${feed.id}`, class: "edit", href: link("editor", { from: feed.id }), "aria-label": `Edit ${feed.label}` }, "Edit")),
    days(feed),
    cell("Freshness", feed.freshness),
    cell("Last result", feed.last),
    cell("Next", feed.next),
    plot(`rows-${feed.id}`, "Rows written", feed.points, (point) => point.rows, exact),
    plot(`duration-${feed.id}`, "Duration", feed.points, (point) => point.seconds, (seconds) => `${exact(seconds)} s`),
    reasons(feed));
}

const isReason = ({ state }) => state === "failed" || state === "missing";

// Reasons are long, so they stand below the cells, at the row's full width.
function reasons({ problem, freshness, last, next, why, lastTrouble }) {
  const line = (state, lead, text) => element("p", { class: `whole ${state}` }, element("strong", {}, `${lead}: `), text);
  const lines = [
    problem && line("failed", "problem", problem),
    ...[next, last, freshness].filter(isReason).map(({ state, text, detail }) => line(state, text, detail)),
    why && line(lastTrouble.stuck ? "failed" : lastTrouble.state, lastTrouble.date, why),
  ].filter(Boolean);
  return lines.length > 0 && element("td", { class: "reasons" }, lines);
}

// Tab stops once at a feed's days, and the tip then tells of them all.
function days({ id, recent, trouble, lastTrouble }) {
  const to = ({ date }) => link("calendar", { feed: id, day: date, month: date.slice(0, 7) });
  const tell = ({ date, state, rows, stuck }) => `${date}: ${state}${stuck ? ", held up" : ""}${rows ? `, ${exact(rows)} ${rows === 1 ? "row" : "rows"}` : ""}`;
  const mark = (day) => element("a", {
    href: to(day), class: `${day.state}${day.stuck ? " trouble" : ""}`, tabindex: -1, "data-tip": tell(day), "aria-label": tell(day),
  }, icon(day.state));
  return element("td", { "data-label": "Days" },
    recent ? element("div", { id: `days-${id}`, class: "recent", tabindex: 0, role: "group", "aria-label": "Latest days", "data-tip": recent.map(tell).join("\n") }, recent.map(mark)) : "no record",
    trouble && element("a", { id: `trouble-${id}`, class: `to-trouble${lastTrouble.stuck ? " trouble" : ""}`, href: to(lastTrouble) }, badge(lastTrouble.state, trouble)));
}

function cell(label, { state, text, detail }) {
  return element("td", { "data-label": label },
    state ? badge(state, text) : text,
    detail && !isReason({ state }) && element("p", { class: "quiet detail" }, detail));
}

// A bar for each Run, the newest last. A failure hangs below the line.
function plot(id, label, points, measure, spell) {
  if (!points) return element("td", { class: "plot quiet", "data-label": label }, "no Runs");
  const [width, height] = [120, 28];
  const step = Math.min(10, width / points.length);
  const most = Math.max(...points.map(measure));
  const tell = (point) => `${point.at}: ${spell(measure(point))}, ${states[point.state].words}`;
  const bars = each(points, (point, i) => {
    const size = Math.max(1.5, (measure(point) / (most || 1)) * height);
    const place = { class: point.state, x: i * step, width: step - 2, rx: 1 };
    return shape("g", { "data-tip": tell(point) },
      shape("rect", { ...place, y: height - size, height: size }),
      point.state === "failed" && shape("rect", { ...place, y: height + 2, height: 3 }));
  });
  const all = points.map(tell).join("\n");
  const summary = `last ${spell(measure(points.at(-1)))}, most ${spell(most)}`;
  return element("td", { class: "plot", "data-label": label },
    shape("svg", { id, width, height: height + 5, tabindex: 0, role: "img", "aria-label": `${label}: ${all}`, "data-tip": all }, bars),
    element("p", { class: "quiet" }, summary));
}
