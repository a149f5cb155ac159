// Applies the range of time and the filters, to give the amount of each site that is shown.
import { valuesBySet, visitTimeline } from "./profile.js";

const BY_NONE = -1;
const BY_SEVERAL = -2;

export function sumOf(amounts) {
  let sum = 0;
  for (let i = 0; i < amounts.length; i++) sum += amounts[i];
  return sum;
}

export function sumBySet({ setCount, sites }, amounts) {
  const sums = new Float64Array(setCount);
  for (let site = 0; site < amounts.length; site++) sums[sites.set[site]] += amounts[site];
  return sums;
}

/** Returns, for each label set, the id of the key whose filter rejects it. */
function findRejections(profile, filters) {
  const rejectedBy = new Int32Array(profile.setCount).fill(BY_NONE);
  for (const [name, wanted] of filters) {
    const key = profile.keys.get(name);
    const isWanted = key.values.map((value) => wanted.has(value));
    valuesBySet(profile, key).forEach((value, set) => {
      if (!isWanted[value]) rejectedBy[set] = rejectedBy[set] === BY_NONE ? key.id : BY_SEVERAL;
    });
  }
  return rejectedBy;
}

/** A snapshot does not add up over time, so a range has what its last bucket has. */
function amountsInRange({ types, sites, timeline }, { type, range }) {
  if (!range) return sites.values[type];
  const amounts = new Float64Array(sites.count);
  const buckets = types[type].isSnapshot ? [range[1] - 1, range[1]] : range;
  visitTimeline(timeline, type, buckets, (site, _bucket, amount) => {
    amounts[site] += amount;
  });
  return amounts;
}

/** The sides of a diff are drawn as rates, so that the longer run does not look the wider. */
function asRates({ sides }, amounts, widths) {
  const [before, after] = { both: [0.5, 0.5], before: [1, 0], after: [0, 1] }[widths];
  return amounts.map((amount, site) =>
    site < sides[0].sites
      ? (amount * before) / sides[0].extent
      : (amount * after) / sides[1].extent,
  );
}

export class SampleSelection {
  constructor(profile, state) {
    this.profile = profile;
    this.type = state.type;
    this.rejectedBy = findRejections(profile, state.filters);
    let amounts = amountsInRange(profile, state);
    if (profile.diff) amounts = asRates(profile, amounts, state.widths);
    this.setAmounts = sumBySet(profile, amounts);
    this.amounts = state.filters.size ? this.filtered(amounts) : amounts;
    this.total = sumOf(this.amounts);
    const isLevel = profile.types[state.type].isSnapshot && !profile.diff;
    this.whole = sumOf(isLevel ? amounts : profile.sites.values[state.type]);
  }

  has(site) {
    return this.rejectedBy[this.profile.sites.set[site]] === BY_NONE;
  }

  /** Returns whether every filter keeps a label set, but perhaps that of `key`. */
  hasBesides(set, key) {
    return this.rejectedBy[set] === BY_NONE || this.rejectedBy[set] === key?.id;
  }

  filtered(amounts) {
    return amounts.map((amount, site) => (this.has(site) ? amount : 0));
  }

  /**
   * Returns the amount of each value of `key`, under every filter but its own, so that all stay in
   * view.
   */
  amountsByValue(key, setAmounts = this.setAmounts) {
    const amounts = new Float64Array(key.values.length);
    valuesBySet(this.profile, key).forEach((value, set) => {
      if (this.hasBesides(set, key)) amounts[value] += setAmounts[set];
    });
    return amounts;
  }

  /**
   * Returns, for each bucket of time, everything, what the filters keep, and what of that is
   * matched.
   */
  amountsByBucket(isMatchedSite) {
    const { timeline } = this.profile;
    const [all, kept, matched] = [0, 1, 2].map(() => new Float64Array(timeline.count));
    visitTimeline(timeline, this.type, [0, timeline.count], (site, bucket, amount) => {
      all[bucket] += amount;
      if (!this.has(site)) return;
      kept[bucket] += amount;
      if (isMatchedSite?.[site]) matched[bucket] += amount;
    });
    return { all, kept, matched };
  }
}
