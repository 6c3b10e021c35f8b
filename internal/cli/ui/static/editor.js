// The server makes the form's edits in the draft's YAML, and says what to show.
import { ask, attempt, badge, byId, copyButton, draw, each, element, link } from "./dom.js";
import { Draft } from "./draft.js";
import { drawForm, fit, holdRows, noteItems } from "./form.js";

const typingPause = 80;
const yaml = byId("yaml");
// drafts keeps each one's steps to undo, by what it started from.
const drafts = new Map();
let from, draft, timer;
// shown is the state of the draft that the YAML on the page has, but for its refused edits.
let shown = {};
// typed stays as it was, with the blank line or the spacing that the YAML does not keep.
let typed = new Map();
let checking = new AbortController();

byId("zones").append(...["UTC", ...Intl.supportedValuesOf("timeZone")].map((value) => element("option", { value })));
byId("copy-yaml").append(copyButton(wholeYAML));
byId("form").addEventListener("submit", (event) => event.preventDefault());
byId("start").addEventListener("change", (event) => (location.hash = link("editor", { from: event.target.value })));
byId("check").addEventListener("click", check);
// A date without its time is no input, since the value stays empty.
for (const event of ["input", "keyup", "blur"]) byId("at").addEventListener(event, () => moment() !== shown.at && changed());
byId("now").addEventListener("click", () => {
  byId("at").value = "";
  changed();
});
byId("discard").addEventListener("click", () => step("discard"));
yaml.addEventListener("input", () => {
  const unseen = draft.state.edits.filter((edit) => !shown.state?.edits.includes(edit));
  typed = new Map();
  holdRows();
  draft.write(yaml.value, [...new Set([...(shown.refused ?? []), ...unseen])]);
  changed();
});
// The browser's own undo knows nothing of what the form has done to the YAML.
addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (byId("editor").hidden || !(event.ctrlKey || event.metaKey) || event.altKey || !["z", "y"].includes(key)) return;
  event.preventDefault();
  step(key === "y" || event.shiftKey ? "redo" : "undo");
});
byId("editor").addEventListener("beforeinput", (event) => {
  const way = { historyUndo: "undo", historyRedo: "redo" }[event.inputType];
  if (!way) return;
  event.preventDefault();
  step(way);
});

export async function show(parameters, _, signal) {
  const starts = await ask("starts", {}, signal);
  // A draft outlives an original that is deleted, renamed, or has a fault in its file.
  const orphans = Draft.kept().filter((id) => !starts.some((start) => start.id === id));
  starts.push(...orphans.map((id) => ({ id, label: `the draft of ${id}` })));
  const wanted = parameters.from ?? from ?? starts[0].id;
  draw(byId("start"), starts, () => starts.map(({ id, label }) => element("option", { value: id }, label)));
  byId("start").value = from ?? wanted;
  const origin = orphans.includes(wanted) ? "" : await ask("start", { from: wanted }, signal);
  if (!parameters.from) history.replaceState(null, "", link("editor", { from: wanted })); // So Back and a reload come to this draft.
  if (!drafts.get(wanted)?.isChanged) drafts.set(wanted, new Draft(wanted, origin));
  if (draft !== drafts.get(wanted)) {
    [from, draft, shown, typed] = [wanted, drafts.get(wanted), {}, new Map()];
    yaml.value = draft.state.yaml;
    byId("form").inert = true; // It is still another draft's.
    forgetFindings();
  }
  [draft.origin, byId("start").value] = [origin, wanted];
  await review();
}

function edit(path, value, isPressed) {
  typed = new Map(isPressed ? [] : [[path, value]]);
  draft.edit(path, value, isPressed);
  changed();
}

function step(way) {
  if (!draft) return;
  draft[way]();
  typed = new Map();
  changed();
}

function changed() {
  forgetFindings();
  clearTimeout(timer);
  timer = setTimeout(() => attempt(review), typingPause);
}

const moment = () => (byId("at").validity.valid ? byId("at").value : "unfinished");

const requestOf = ({ yaml, edits }) => ({ yaml, edits, at: moment(), namespace: from.includes("/") ? from.split("/")[0] : "" });

// An answer to an earlier state is dropped, since a later one is on its way.
async function review() {
  const { state } = draft;
  const request = requestOf(state);
  const answer = await ask("review", request);
  if (draft.state !== state || moment() !== request.at) return;
  shown = { state, at: request.at, refused: answer.refused ?? [] };
  if (yaml.value !== answer.yaml) replaceKeepingPlace(answer.yaml);
  fit(yaml);
  byId("form").inert = !answer.sections;
  if (answer.sections) drawForm(answer.sections, edit, typed);
  draw(byId("validity"), answer.faults, (faults) => (faults ? badge("failed", faults === 1 ? "1 fault" : `${faults} faults`) : badge("succeeded", "valid")));
  draw(byId("other-notes"), answer.notes, noteItems);
  draw(byId("when"), answer.when, (lines) => each(lines, (line) => element("li", {}, line)));
  byId("moment").textContent = answer.moment && `after ${answer.moment}`;
  byId("check").disabled = answer.faults > 0;
  byId("check").hidden = byId("runs").hidden = Boolean(answer.sections) && !answer.isFeed;
  byId("discard").hidden = !draft.isChanged;
  byId("stale").hidden = !draft.isStale;
}

function replaceKeepingPlace(text) {
  let same = 0;
  while (same < text.length && text[same] === yaml.value[same]) same++;
  yaml.value = text;
  if (document.activeElement === yaml) yaml.setSelectionRange(same, same);
}

// wholeYAML fails rather than give a text that lacks an edit.
async function wholeYAML() {
  if (draft.state.edits.length === 0) return draft.state.yaml;
  while (shown.state !== draft.state) {
    await review().catch((error) => {
      throw new Error(`Not copied, since the YAML lacks the last edits: ${error.message}`);
    });
  }
  if (shown.refused.length > 0) throw new Error(`Not copied, since the YAML lacks what is in ${shown.refused[0].path}: mend that field, or undo`);
  return yaml.value;
}

// Findings are those of one draft. Ending the request also ends its dry run.
function forgetFindings() {
  checking.abort();
  byId("findings").replaceChildren();
}

async function check() {
  forgetFindings();
  const { signal } = (checking = new AbortController());
  byId("findings").replaceChildren(element("p", {}, badge("running", "a dry run is under way")));
  try {
    showFindings(await ask("dry-run", requestOf(draft.state), signal));
  } catch (error) {
    if (!signal.aborted) showFindings({ state: "failed", headline: error.message });
  }
}

function showFindings({ state, words, headline, lists }) {
  byId("findings").replaceChildren(
    element("p", {}, badge(state, words), " ", headline),
    ...each(lists, ({ title, state, lines }) => element("div", {},
      element("h3", {}, title),
      element("ul", { class: `lines ${state}`, tabindex: 0, "aria-label": title }, lines.map((line) => element("li", {}, line))))));
}
