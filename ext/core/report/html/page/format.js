// Numbers and names as people read them, in the forms of report/text/numbers.c. The cases of
// test/core/support/view_cases.h hold the two to the same results.

export const countText = (count) => String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ",");

export const counted = (count, noun) => `${countText(count)} ${noun}${count === 1 ? "" : "s"}`;

export function shareText(part, whole) {
  return `${(whole ? Math.round((part / whole) * 1000) / 10 : 0).toFixed(1)}%`;
}

function timeText(nanoseconds) {
  const tenths = Math.round(nanoseconds / 1e5);
  if (tenths < 10000) return `${(tenths / 10).toFixed(1)} ms`;
  return `${(Math.round(nanoseconds / 1e7) / 100).toFixed(2)} s`;
}

function bytesText(bytes) {
  if (bytes < 1000) return `${Math.round(bytes)} B`;
  let size = bytes / 1024;
  let unit = 0;
  for (; size >= 999.95; unit++) size /= 1024;
  return `${size.toFixed(1)} ${"KMGTPE"[unit]}iB`;
}

export function amountText(amount, type) {
  if (amount >= 1e13 && type.showsHours)
    return `${(Math.round(amount / 3.6e11) / 10).toFixed(1)} h`;
  if (type.unit === "nanoseconds") return timeText(amount);
  return type.unit === "bytes" ? bytesText(amount) : countText(amount);
}

/** Formats a time since the profile's start. */
export function offsetText(microseconds) {
  const seconds = Math.round(microseconds / 1000) / 1000;
  if (seconds < 120) return `${seconds} s`;
  const hours = Math.floor(seconds / 3600);
  const minutes = Math.floor(seconds / 60) % 60;
  const rest = Number((seconds % 60).toFixed(3));
  return [hours && `${hours} h`, minutes && `${minutes} min`, rest && `${rest} s`]
    .filter(Boolean)
    .join(" ");
}

const UNSEEN = /[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu;
const ESCAPES = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

/** Spells out the characters that would vanish, break the line or turn it round. */
export function visible(text) {
  return text.replace(UNSEEN, (character) => {
    const code = character.charCodeAt(0).toString(16);
    return ESCAPES[character] ?? (code.length > 2 ? `\\u${code}` : `\\x${code.padStart(2, "0")}`);
  });
}

export const positionText = (file, line) => (file && line ? `${file}:${line}` : file);

export const valueText = (value) => (value === "" ? "(none)" : visible(value));
