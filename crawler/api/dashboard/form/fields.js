// The kinds of field in the form. A field stands for one or more of the API's options, and has:
//
//   name, root, input    the option that labels it, its element, and the control that takes the focus
//   write(options)       shows a crawl's options
//   read()               gives its options, or throws a RangeError that says what to type instead
//   summary()            what it is set to, or "" if it is as usual

import { el } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { LABELS } from "../words/labels.js";
import { CHOICES, chosen } from "./choices.js";
import { globsOf, meaningOf, textOf } from "./sections.js";

function labelled(name, input, hint) {
  const note = el("p.hint", { id: `${name}-hint` }, hint);
  Object.assign(input, { id: name, name }).setAttribute("aria-describedby", `${name}-problem ${note.id}`);
  return { name, input, note, root: el("div.field", el("label", { for: name }, LABELS[name]), input, note) };
}

const textInput = (attributes) => el("input", { autocomplete: "off", autocapitalize: "off", spellcheck: "false", ...attributes });
const summaryOf = (name, input) => () => input.value.trim() && `${LABELS[name]}: ${input.value.trim()}`;

export function addressField() {
  const input = textInput({ placeholder: "example.com/docs", inputmode: "url" });
  function read() {
    if (!input.value.trim()) throw new RangeError("Type or paste the address of the site to crawl.");
    return { url: input.value.trim() };
  }
  return { ...labelled("url", input), read, write: ({ url }) => (input.value = url ?? "") };
}

// Throws a RangeError unless `text` is a number in range. Thousands may be parted, as in 1,000.
export function numberOf(text, { least, most = 1e9, whole = true }) {
  const digits = whole ? text.replace(/[, ](?=\d{3}(?!\d))/g, "") : text.replace(",", ".");
  const value = (whole ? /^\d+$/ : /^\d*\.?\d+$/).test(digits.trim()) ? Number(digits) : NaN;
  if (value >= least && value <= most) return value;
  const range = most < 1e9 || value > most ? `from ${number(least)} to ${number(most)}` : `of ${number(least)} or more`;
  throw new RangeError(`Type a ${whole ? "whole " : ""}number ${range}.`);
}

// `usual` is what the server takes if the field is empty.
export function numberField(name, { hint, placeholder, usual, ...range }) {
  const input = textInput({ placeholder: placeholder ?? usual, inputmode: range.whole === false ? "decimal" : "numeric" });
  return {
    ...labelled(name, input, hint),
    read: () => ({ [name]: input.value.trim() ? numberOf(input.value, range) : null }),
    write: (options) => (input.value = options[name] === usual ? "" : (options[name] ?? "")),
    summary: summaryOf(name, input),
  };
}

// `host()` gives the host of the address that is typed.
export function sectionsField(name, { hint, placeholder, host }) {
  const input = textInput({ placeholder });
  const field = labelled(name, input, hint);
  let written = [];
  const globs = () => (input.value === textOf(written) ? written : globsOf(input.value, host()));
  function explain() {
    try {
      field.note.textContent = globs().length ? `That is ${meaningOf(globs())}.` : hint;
    } catch {
      field.note.textContent = hint;
    }
  }
  function write(options) {
    written = options[name] ?? [];
    input.value = textOf(written);
    explain();
  }
  input.addEventListener("input", explain);
  return { ...field, read: () => ({ [name]: globs() }), write, summary: summaryOf(name, input) };
}

export function choiceField(name, hint) {
  const choices = CHOICES[name];
  const input = el("select", choices.map(([label]) => el("option", label)));
  function write(options) {
    const place = chosen(name, options);
    if (place < 0) input.append(el("option", "As in the earlier crawl"));
    input.selectedIndex = place < 0 ? choices.length : place;
  }
  const summary = () => (input.selectedIndex ? `${LABELS[name]}: ${input.value}` : "");
  return { ...labelled(name, input, hint), read: () => choices[input.selectedIndex]?.[1] ?? {}, write, summary };
}

export function checkField(name) {
  const input = el("input", { type: "checkbox", name });
  return {
    name,
    input,
    root: el("div.check", el("label", input, LABELS[name])),
    read: () => ({ [name]: input.checked }),
    write: (options) => (input.checked = Boolean(options[name])),
    summary: () => (input.checked ? LABELS[name] : ""),
  };
}
