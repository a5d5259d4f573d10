// Numbers, times and URLs as people read them.

export const number = (value) => value.toLocaleString("en", { maximumSignificantDigits: value < 10 ? 2 : 21 });
export const counted = (count, noun, plural = `${noun}s`) => `${number(count)} ${count === 1 ? noun : plural}`;
export const sum = (values) => values.reduce((total, value) => total + value, 0);
export const perSecond = (rate) => (rate < 10 ? Number(rate.toPrecision(2)) : Math.round(rate));

export function duration(seconds) {
  if (seconds < 90) return counted(Math.max(Math.round(seconds), 1), "second");
  if (seconds < 90 * 60) return counted(Math.round(seconds / 60), "minute");
  if (seconds < 48 * 3600) return counted(Math.round(seconds / 3600), "hour");
  return counted(Math.round(seconds / 86400), "day");
}

// `time` is anything that Date takes.
export function moment(time, timeStyle = "short") {
  const date = new Date(time);
  const clock = date.toLocaleTimeString([], { timeStyle });
  if (date.toDateString() === new Date().toDateString()) return `today, ${clock}`;
  return `${date.toLocaleDateString([], { dateStyle: "medium" })}, ${clock}`;
}

// Without its scheme and escapes. Characters that are unseen, or that reorder text, stay escaped.
export function shortUrl(url) {
  const bare = url.replace(/^https?:\/\//, "").replace(/^([^/]+)\/$/, "$1");
  try {
    return decodeURI(bare).replace(/[\p{Cc}\p{Cf}]/gu, encodeURIComponent);
  } catch {
    return bare;
  }
}

// What is left of a heading, or of a link's #anchor, when it is compared with another.
export const letters = (text) => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

// A message of the server's, which starts small and has no full stop.
export function sentence(text) {
  const capital = /^[a-z]+[ ,]/.test(text) ? text[0].toUpperCase() + text.slice(1) : text;
  return /[.?!]$/.test(capital) ? capital : `${capital}.`;
}
