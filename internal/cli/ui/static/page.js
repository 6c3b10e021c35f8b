// Shows the view that the address names, and keeps it up to date.
import { ask, attempt, byId, draw, each, element } from "./dom.js";
import * as calendar from "./calendar.js";
import * as editor from "./editor.js";
import * as overview from "./overview.js";
import { placeTip } from "./tip.js";

const views = { overview, calendar, editor };
const refreshInterval = 10_000;
let showing = new AbortController();
let isBusy = false;

async function show() {
  const [named, query] = location.hash.slice(1).split("?");
  const current = Object.hasOwn(views, named) ? named : "overview";
  for (const name of Object.keys(views)) {
    byId(name).hidden = name !== current;
    byId(`to-${name}`).ariaCurrent = name === current ? "page" : null;
  }
  const view = views[current];
  const parameters = Object.fromEntries(new URLSearchParams(query));
  view.turnTo?.(parameters);
  showing.abort();
  const { signal } = (showing = new AbortController());
  isBusy = true;
  await attempt(() => fill(view, parameters, signal).catch((error) => {
    // What was drawn before the error may no longer be true.
    if (!signal.aborted) view.clear?.();
    throw error;
  }));
  placeTip();
  if (!signal.aborted) isBusy = false;
}

async function fill(view, parameters, signal) {
  const { title, feeds, faults } = await ask("feeds", {}, signal);
  byId("source").textContent = title;
  byId("unread").hidden = !faults;
  draw(byId("unread"), faults, () => each(faults, (fault) => element("li", {}, fault)));
  await view.show(parameters, feeds, signal);
}

function refresh() {
  if (!document.hidden && !isBusy && byId("editor").hidden) show();
}

addEventListener("hashchange", show);
document.addEventListener("visibilitychange", refresh);
setInterval(refresh, refreshInterval);
show();
