// Colours. A hue says whose code a function is, or in a diff which way it changed.
import { STATES } from "./thread_states.js";

// Each has a hue, how far modules spread around it, and a saturation.
const ORIGINS = {
  own: { hue: 29, spread: 16, saturation: 90 },
  package: { hue: 212, spread: 76, saturation: 62 },
  runtime: { hue: 218, spread: 16, saturation: 18 },
  builtin: { hue: 130, spread: 30, saturation: 32 },
  marker: { hue: 310, spread: 0, saturation: 22 },
};
const THEME_COLOURS = ["paper", "ink", "faint", "accent", "bar", "hover", "load", "rule", "sans"];

/** Returns a number from -0.5 to 0.5 that is always the same for one text. */
function scatter(text) {
  let hash = 7;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x9e3779b1);
  return (hash >>> 8) / 2 ** 24 - 0.5;
}

export class Palette {
  constructor(profile) {
    this.profile = profile;
    this.isDark = document.documentElement.dataset.theme === "dark";
    const style = getComputedStyle(document.documentElement);
    for (const name of [...THEME_COLOURS, ...STATES])
      this[name] = style.getPropertyValue(`--${name}`).trim();
    this.match = this.shade(285, 85, 2);
    this.known = [];
  }

  /** A greater `strength` stands further from the paper. */
  shade(hue, saturation, strength = 0) {
    if (this.isDark)
      return `hsl(${hue - 4} ${saturation * 0.76}% ${30 + strength + saturation / 20}%)`;
    return `hsl(${hue} ${saturation}% ${79 - strength - saturation / 18}%)`;
  }

  ofFunction(index) {
    this.known[index] ??= this.mix(this.profile.functions[index]);
    return this.known[index];
  }

  mix({ name, file, origin }) {
    // Folded text has no files, so nothing says that its code is not the reader's own.
    const isUnknown = origin === "builtin" && !this.profile.hasFiles;
    const { hue, spread, saturation } = ORIGINS[isUnknown ? "own" : origin];
    const module = origin === "package" ? file.split("/")[0] : file || name.split(/[.:#]/)[0];
    return this.shade(hue + spread * scatter(module), saturation, 6 * scatter(name));
  }

  ofChange({ isReal, before, after, size }) {
    if (!isReal) return this.shade(218, 10, -6);
    const degree = Math.abs(size) / Math.max(before, after);
    return this.shade(size > 0 ? 3 : 212, 45 + 50 * degree, 17 * degree - 9);
  }

  /** Returns pairs of a colour and its meaning. */
  legend() {
    if (this.profile.diff) {
      return [
        [this.ofChange({ isReal: true, before: 1, after: 3, size: 2 }), "more"],
        [this.ofChange({ isReal: true, before: 3, after: 1, size: -2 }), "less"],
        [this.ofChange({ isReal: false }), "within noise"],
      ];
    }
    return this.profile.legend
      .filter(([origin]) => this.profile.hasFiles && this.profile.origins.has(origin))
      .map(([origin, title]) => [
        this.shade(ORIGINS[origin].hue, ORIGINS[origin].saturation),
        title,
      ]);
  }
}
