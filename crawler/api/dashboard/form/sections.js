// From the sections that people type, such as "/guide, faq/*", to the API's globs, and back.

const FILE = /\.[a-z][a-z0-9]{1,4}$/i;

function globOf(typed) {
  const path = typed.replace(/^https?:\/\/[^/]*/i, "") || "/";
  if (/[?#=^$|\\]/.test(path)) {
    throw new RangeError(`“${typed}” is not a section. Write the part of an address that follows the site's name, such as /guide.`);
  }
  if (path.includes("**")) return /^(\/|\*\*)/.test(path) ? path : `/${path}`;
  if (path.startsWith("*")) return `*${path.replace(/\*$/, "**")}`;
  const rooted = path.startsWith("/") ? path : `/${path}`;
  if (FILE.test(rooted)) return rooted;
  return /[^/]\*$/.test(rooted) ? `${rooted}*` : `${rooted.replace(/\/\*?$/, "")}/**`;
}

// Throws a RangeError that says what to type instead. `host` is that of the crawl, which people paste too.
export function globsOf(text, host = "") {
  const typed = text.split(/[\s,;]+/).map((each) => each.replace(/^["'“]|["'”]$/g, "")).filter(Boolean);
  return typed.map((each) => globOf(host && each.startsWith(`${host}/`) ? each.slice(host.length) : each));
}

export function textOf(globs) {
  const shortest = (glob) => {
    const short = glob.replace(/\/\*\*$/, "");
    return short && !/[*.]/.test(short) ? short : glob;
  };
  return globs.map((glob) => shortest(glob).replace(/[\s,;?#=^$|\\]/g, escaped)).join(", ");
}

const escaped = (character) => (/[,;?#=$]/.test(character) ? `%${character.charCodeAt(0).toString(16)}` : encodeURI(character));

function meaning(glob) {
  const [, before, fixed, after] = glob.match(/^(\*\*)?([^*]+?)(\/?\*\*)?$/) ?? [];
  if (!fixed) return `addresses like ${glob}`;
  if (before) return after ? `addresses that contain ${fixed}` : `addresses that end in ${fixed}`;
  if (after === "**") return `addresses that start with ${fixed}`;
  return after ? `${fixed} and all under it` : `the page ${fixed}`;
}

export const meaningOf = (globs) => globs.map(meaning).join("; ");
