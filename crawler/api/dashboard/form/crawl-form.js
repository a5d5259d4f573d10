// The form that starts a crawl.

import { toCrawl } from "../lib/address.js";
import { send } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { oneAtATime } from "../lib/once.js";
import { inOurWords } from "../words/labels.js";
import { SWITCHES } from "./choices.js";
import { addressField, checkField, choiceField, numberField, sectionsField } from "./fields.js";
import { limitHint, scopeHint, typedUrl } from "./hints.js";

const USUAL = { maxPages: 100 };

function moreFields(server, host) {
  const delay = server.minDelaySeconds;
  return [
    sectionsField("includePaths", { host, placeholder: "/guide, /faq", hint: "Put commas between several." }),
    sectionsField("excludePaths", { host, placeholder: "/archive, *.pdf", hint: "A * stands for any text." }),
    choiceField("formats", "The main text leaves out menus, footers and adverts."),
    choiceField("render", "Some sites show their text only in a browser."),
    numberField("maxDepth", { least: 0, most: 500, placeholder: "Any", hint: "How many links away from the first page to go." }),
    numberField("minDelaySeconds", { least: delay, most: Math.max(delay, 60), whole: false, usual: delay, hint: "More is gentler on the site." }),
    ...SWITCHES.map(checkField),
  ];
}

// The options of the fields that can be read, and the first that cannot, as { field, message }.
function readAll(fields) {
  const options = {};
  let problem = null;
  for (const field of fields) {
    try {
      Object.assign(options, field.read());
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      problem ??= { field, message: error.message };
    }
  }
  // Sections that are named outright count wherever on the site they are.
  if (options.includePaths?.length) options.onlyUnderSeed = false;
  return { options, problem };
}

// The field that a refusal of the server's is about, if any.
function problemOf(error, fields) {
  const [, name, rest] = error.message.match(/^(\w+): (.*)/s) ?? [];
  const named = fields.find((field) => field.name === name);
  if (named) return { field: named, message: inOurWords(rest) };
  if (error.code === "no_browser") {
    return { field: fields.find((field) => field.name === "render"), message: "This server has no browser. Choose “Never”." };
  }
  const [, why] = error.message.match(/ is not a usable seed: (.*?)(; send those with .*)?$/) ?? [];
  if (why) return { field: fields[0], message: inOurWords(`that address will not do: ${why}`) };
  return { message: inOurWords(error.message) };
}

// `earlier` holds the URL and options of a crawl to run again. Those that the form lacks are kept.
export function crawlForm(server, earlier = USUAL) {
  const address = addressField();
  const scope = choiceField("scope");
  const limit = numberField("maxPages", { least: 1, placeholder: "None" });
  const more = moreFields(server, () => typedUrl(address.input.value)?.host);
  const fields = [address, scope, limit, ...more];
  const summary = el("span.chosen");
  const details = el("details", el("summary", "More options", summary), el("div.fields", more.map((field) => field.root)));
  const start = el("div.start", el("button.primary", "Start crawl"));
  const form = el("form.card.crawl-form", { novalidate: true }, address.root, el("div.fields", scope.root, limit.root), details, start);
  const once = oneAtATime(form);

  function describe() {
    const { options } = readAll(fields);
    const hasSections = options.includePaths?.length;
    scope.note.textContent = hasSections ? "Only the sections that are named under “More options”." : scopeHint(options);
    limit.note.textContent = "maxPages" in options ? limitHint(options, server) : "";
    summary.textContent = more.map((field) => field.summary()).filter(Boolean).join(" · ");
  }

  function clearProblem() {
    form.querySelector(".problem")?.remove();
    form.querySelector("[aria-invalid]")?.removeAttribute("aria-invalid");
  }

  function showProblem({ field, message }) {
    const text = el("p.problem", { role: "alert", id: field && `${field.name}-problem` }, message);
    if (!field) return start.append(text);
    details.open ||= more.includes(field);
    field.input.after(text);
    field.input.ariaInvalid = "true";
    field.input.focus();
  }

  async function submit() {
    clearProblem();
    const { options, problem } = readAll(fields);
    if (problem) return showProblem(problem);
    try {
      location.hash = toCrawl(await send("POST", "/crawl", { ...earlier, ...options }));
    } catch (error) {
      showProblem(problemOf(error, fields));
    }
  }

  form.addEventListener("input", () => {
    clearProblem();
    describe();
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (form.isConnected) once(submit);
  });
  for (const field of fields) field.write(earlier);
  describe();
  return form;
}
