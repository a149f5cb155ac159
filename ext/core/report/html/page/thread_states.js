// Splits wall time into running, waiting, and waiting for the interpreter's lock.
import { amountText, shareText } from "./format.js";
import { valuesBySet } from "./profile.js";
import { sumOf } from "./selection.js";

export const STATES = ["running", "waiting", "lock"];

/** Returns null unless the profile has states. `ofSet` has indexes into STATES, or -1. */
export function findStates(profile) {
  const key = profile.keys.get("thread_state");
  const type = profile.types.findIndex(({ name }) => name === "wall");
  if (!key || type < 0 || profile.diff) return null;
  const ofSet = valuesBySet(profile, key).map((value) => STATES.indexOf(key.values[value]));
  return { type, ofSet };
}

export class StateBreakdown {
  constructor({ states, types }, selection) {
    this.selection = selection;
    this.type = types[states.type];
    this.bySet = STATES.map((_, state) =>
      selection.setAmounts.map((amount, set) => (states.ofSet[set] === state ? amount : 0)),
    );
    this.all = STATES.map(() => 0);
    const { sites } = selection.profile;
    selection.amounts.forEach((amount, site) => {
      const state = states.ofSet[sites.set[site]];
      if (state >= 0) this.all[state] += amount;
    });
  }

  /** Returns a function from the index of one of the key's values to its amount in each state. */
  ofValues(key) {
    const byState = this.bySet.map((amounts) => this.selection.amountsByValue(key, amounts));
    return (value) => byState.map((amounts) => amounts[value]);
  }

  /** Returns a text for each state. */
  texts(amounts) {
    return STATES.map((name, state) => {
      const share = shareText(amounts[state], sumOf(amounts));
      return `${name} ${amountText(amounts[state], this.type)} (${share})`;
    });
  }
}

/** Returns a CSS image, in which each state has its share of the width. */
export function stateBar(amounts) {
  let before = 0;
  const stops = STATES.map((name, state) => {
    before += amounts[state];
    return `var(--${name}) 0 ${shareText(before, sumOf(amounts))}`;
  });
  return `linear-gradient(to right, ${stops.join(", ")})`;
}
