// Draws the form that the server describes. Inputs stay in place while their notes change, so typing is never disturbed.
import { byId, draw, each, element, icon } from "./dom.js";

const marks = { fault: "failed", warning: "missing" };

export const noteItems = (notes) =>
  each(notes, ({ level, text }) => element("li", { class: level }, marks[level] && icon(marks[level]), element("span", {}, text)));

const flatten = (fields) => (fields ?? []).flatMap((field) => [field, ...flatten(field.fields)]);

// typed holds the values that the server's must not replace, by path.
export function drawForm(sections, onEdit, typed) {
  const fields = flatten(sections.flatMap((section) => section.fields));
  draw(byId("form"), fields.map(({ path, control, options, hint }) => [path, control, options, hint]), () =>
    sections.map(({ title, fields }) => element("section", { class: "card" }, element("h2", {}, title), fields.map((field) => build(field, onEdit)))));
  for (const field of fields) update(field, typed.get(field.path) ?? field.value);
  holdRows(false);
}

// A row's fields are named by its place. Once that may have changed, what is typed in them would go to another row.
export function holdRows(isHeld = true) {
  for (const row of byId("form").querySelectorAll(".row")) row.inert = isHeld;
}

function build(field, onEdit) {
  const { path, label, hint, control, noun } = field;
  const notes = element("ul", { id: `notes-${path}`, class: "notes", "aria-live": "polite" });
  const inner = each(field.fields, (child) => build(child, onEdit));
  const button = (text, name) => element("button", { type: "button", id: `field-${path}`, "aria-label": name, click: press }, text);
  function press(event) {
    if (control === "row") {
      if (event.detail > 1) return; // The next row has moved under a double click.
      event.target.closest("fieldset").lastChild.focus();
      holdRows();
    }
    onEdit(path, "", true);
  }
  if (control === "rows") {
    return element("fieldset", { class: "field wide" }, element("legend", {}, label), inner, notes, button(`+ Add a ${noun}`, `Add a ${noun}`));
  }
  if (control === "row") {
    return element("div", { class: "row", role: "group", "aria-label": label }, inner, button("Remove", `Remove ${label}`), notes);
  }
  const input = inputFor(field, {
    id: `field-${path}`, "aria-describedby": `hint-${path} notes-${path}`,
    input: () => onEdit(path, control === "check" ? (input.checked ? "true" : "") : input.value, control === "block"),
  });
  const isWide = field.placeholders || input instanceof HTMLTextAreaElement;
  return element("div", { class: `field${isWide ? " wide" : ""}${control === "check" ? " check" : ""}` },
    element("label", { for: input.id }, label),
    input,
    control === "text" && field.options && element("datalist", { id: `options-${path}` }, options(field.options)),
    notes,
    hint && element("p", { id: `hint-${path}`, class: "quiet hint" }, hint),
    field.placeholders && element("details", {}, element("summary", {}, "Placeholders"), element("div", { id: `names-${path}`, class: "names" })));
}

const options = (values) => values.map((value) => element("option", { value }, value || "(default)"));

function inputFor({ control, path, options: values }, attributes) {
  switch (control) {
    case "choice":
    case "block":
      return element("select", attributes, options(values));
    case "check":
      return element("input", { ...attributes, type: "checkbox" });
    case "text":
    case "zone":
      return element("input", { ...attributes, type: "text", spellcheck: "false", placeholder: control === "zone" && "UTC", list: control === "zone" ? "zones" : Boolean(values) && `options-${path}` });
    default:
      return element("textarea", { ...attributes, spellcheck: "false" });
  }
}

function update({ path, control, notes, placeholders, readOnly }, value) {
  const input = byId(`field-${path}`);
  draw(byId(`notes-${path}`), notes, noteItems);
  input[input.matches("[type=text], textarea") ? "readOnly" : "disabled"] = readOnly;
  if (input instanceof HTMLButtonElement) return;
  input.ariaInvalid = String(each(notes, (note) => note.level).includes("fault"));
  if (control === "check") input.checked = value === "true";
  else if (input.value !== value) input.value = value;
  if (input instanceof HTMLTextAreaElement) fit(input);
  if (placeholders) draw(byId(`names-${path}`), placeholders, () => placeholders.map((placeholder) => inserter(input, placeholder)));
}

export function fit(textarea) {
  textarea.rows = Math.min(40, textarea.value.split("\n").length);
}

function inserter(input, { text, example }) {
  function insert() {
    if (input.readOnly) return;
    input.focus();
    input.setRangeText(text, input.selectionStart, input.selectionEnd, "end");
    input.dispatchEvent(new Event("input"));
  }
  return element("button", { type: "button", click: insert }, element("code", {}, text), example && element("span", { class: "quiet" }, example));
}
