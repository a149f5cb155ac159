// What the reader has chosen. It is kept in the address too, so that a view can be linked to.

export const UNFILTERED = { filters: new Map(), range: null, group: null, focus: -1, search: "" };

export function usualState(profile) {
  return {
    ...UNFILTERED, // filters: a Set of values for each key; range: [first bucket, last + 1]
    type: profile.usualType,
    widths: "both",
    inverted: false,
    ownOnly: false,
    chosen: -1,
  };
}

/** An address may be from another profile, or mistyped, so each part is checked. */
function validators(profile) {
  const within = (count) => (index) => Number.isInteger(index) && index >= 0 && index < count;
  const isEdge = within(profile.timeline ? profile.timeline.count + 1 : 0);
  return {
    filters: (filters) =>
      [...filters].every(([key, values]) => profile.keys.has(key) && values.size > 0),
    range: (range) => Array.isArray(range) && range.every(isEdge) && range[0] < range[1],
    group: (key) => profile.keys.has(key),
    focus: within(profile.functions.length),
    search: (text) => typeof text === "string",
    type: (index) => !profile.diff && within(profile.types.length)(index),
    widths: (side) => side === "before" || side === "after",
    inverted: (flag) => flag === true,
    ownOnly: (flag) => flag === true && profile.origins.has("own"),
  };
}

export function stateFromAddress(profile) {
  const state = usualState(profile);
  try {
    const given = JSON.parse(decodeURIComponent(location.hash.slice(1)));
    given.filters = new Map(given.filters?.map(([key, list]) => [key, new Set(list.map(String))]));
    for (const [name, isValid] of Object.entries(validators(profile))) {
      if (isValid(given[name])) state[name] = given[name];
    }
  } catch {
    // The address holds no view.
  }
  return state;
}

export function keepInAddress(profile, state) {
  const usual = usualState(profile);
  const changed = {};
  for (const name of Object.keys(validators(profile))) {
    if (state[name] !== usual[name]) changed[name] = state[name];
  }
  const filters = [...state.filters].map(([key, values]) => [key, [...values]]);
  changed.filters = filters.length ? filters : undefined;
  const text = JSON.stringify(changed);
  const hash = text === "{}" ? "" : `#${encodeURIComponent(text)}`;
  try {
    history.replaceState(null, "", location.href.split("#")[0] + hash);
  } catch {
    // A sandboxed frame has no history.
  }
}

/** Returns `filters` with the values of one key replaced. */
export function withFilter(filters, key, values) {
  const changed = new Map(filters);
  if (values.length) changed.set(key, new Set(values));
  else changed.delete(key);
  return changed;
}
