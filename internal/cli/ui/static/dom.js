// What the views share. Text reaches the page only as text nodes, and the page's policy refuses any other way.

export const byId = (id) => document.getElementById(id);

export function element(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

export function shape(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== false) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

// Go writes an empty list as null.
export const each = (list, make) => (list ?? []).map(make);

const drawn = new WeakMap();

// draw leaves a node alone while its data is the same, so that focus and selection outlive a refresh.
export function draw(node, data, make) {
  const key = JSON.stringify(data);
  if (drawn.get(node) === key) return;
  drawn.set(node, key);
  const focused = node.contains(document.activeElement) && document.activeElement.id;
  node.replaceChildren(...[make(data)].flat().filter(Boolean));
  if (focused) byId(focused)?.focus();
}

export async function ask(what, request = {}, signal = undefined) {
  const response = await fetch(`api/${what}`, { method: "POST", body: JSON.stringify(request), signal }).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("kubectl daybook ui does not answer: start it again, and open its new URL");
  });
  if (!response.ok) throw new Error((await response.text()).trim());
  return response.json();
}

// attempt shows why some work failed, until other work succeeds.
export async function attempt(work) {
  try {
    await work();
    byId("trouble").hidden = true;
  } catch (error) {
    if (error.name === "AbortError") return;
    byId("trouble").textContent = error.message;
    byId("trouble").hidden = false;
  }
}

export const link = (view, parameters) => `#${view}?${new URLSearchParams(parameters)}`;

const [tick, triangle, cross, arrowhead, chevrons, dash] = [
  "m3 8.5 3.5 3.5L13 4.5", "M8 2 14.5 13.5h-13zM8 6.5v3M8 11.5v.01", "m4 4 8 8M12 4l-8 8", "M5 3v10l8-5z", "m3 4 4 4-4 4M9 4l4 4-4 4", "M6 8h4"];

// Each state has a shape and words of its own, beside its colour.
export const dayStates = {
  Complete: { words: "Complete", path: tick },
  Incomplete: { words: "Incomplete", path: triangle },
  Missing: { words: "Missing", path: "M3.5 8a4.5 4.5 0 1 0 9 0 4.5 4.5 0 1 0-9 0M2.5 13.5l11-11" },
  Failed: { words: "Failed", path: cross },
  Outdated: { words: "Outdated", path: "M13 8a5 5 0 1 1-1.8-3.8M12 1.5v3.2H8.8" },
  Pending: { words: "Pending", path: arrowhead },
  Skipped: { words: "Skipped", path: chevrons },
  Unknown: { words: "Unknown", path: dash },
};

// Those in small letters are a Run's.
export const states = {
  ...dayStates,
  Future: { words: "To come", path: "" },
  succeeded: { words: "succeeded", path: tick },
  missing: { words: "values missing", path: triangle },
  failed: { words: "failed", path: cross },
  running: { words: "running", path: arrowhead },
  skipped: { words: "skipped", path: chevrons },
};

export const icon = (state) =>
  shape("svg", { class: `icon ${state}`, viewBox: "0 0 16 16", "aria-hidden": "true" }, shape("path", { d: states[state].path }));

export const badge = (state, words = states[state].words) => element("span", { class: `badge ${state}` }, icon(state), words);

export function copyButton(text) {
  const button = element("button", { type: "button", "aria-live": "polite", click: () => attempt(copy) }, "Copy");
  async function copy() {
    button.textContent = "Copy";
    await navigator.clipboard.writeText(await text());
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy"), 1500);
  }
  return button;
}
