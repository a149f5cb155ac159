// Tells real changes from sampling noise, by the test of profile/diff.c. It is made again here
// because the filters and the boxes of the graph are the reader's to choose.
import { Costs } from "./costs.js";
import { amountText, shareText } from "./format.js";
import { sumBySet, sumOf } from "./selection.js";

const SAMPLES = 0;

export class Changes {
  constructor(profile, selection, kept) {
    this.profile = profile;
    this.selection = selection;
    this.setAmounts = new Map(); // for each Costs, its amounts by label set before any filter
    const costsOf = (amounts) => {
      const costs = new Costs(profile, selection.filtered(amounts), kept);
      this.setAmounts.set(costs, sumBySet(profile, amounts));
      return costs;
    };
    const ofSide = (amounts, side) =>
      amounts.map((amount, site) => (site < profile.sides[0].sites === (side === 0) ? amount : 0));
    this.isOfAllocations = profile.columns.at(-1).name.startsWith("alloc_");
    this.sides = profile.sides.map(({ extent, usualWeight }, side) => {
      const values = ofSide(profile.sites.values.at(-1), side);
      const samples = ofSide(profile.sites.values[SAMPLES], side);
      const squared = (value, site) => samples[site] && value ** 2 / samples[site];
      return {
        extent,
        usualWeight,
        values: costsOf(values),
        samples: costsOf(samples),
        squares: this.isOfAllocations && costsOf(values.map(squared)),
      };
    });
  }

  /** The G-test of two Poisson counts against one rate. `amountIn` picks a figure from Costs. */
  judge(amountIn) {
    const heaviness = ({ values, squares }) =>
      amountIn(values) && amountIn(squares) / amountIn(values);
    const heaviest = this.isOfAllocations ? Math.max(...this.sides.map(heaviness)) : 0;
    const [before, after] = this.sides.map(({ extent, usualWeight, values, samples }) => {
      const value = amountIn(values);
      const taken = amountIn(samples);
      const weight = Math.max(usualWeight, heaviest, taken ? value / taken : 0);
      return { rate: value / extent, count: value / weight, exposure: extent / weight };
    });
    const common = (before.count + after.count) / (before.exposure + after.exposure);
    const term = ({ count, exposure }) =>
      count && 2 * count * Math.log(count / (common * exposure));
    return {
      before: before.rate,
      after: after.rate,
      size: after.rate - before.rate,
      isReal: term(before) + term(after) > this.profile.diff.threshold,
    };
  }

  /** `measure` is "self" or "total". */
  ofFunction(fn, measure) {
    return this.judge((costs) => costs[measure][fn]);
  }

  ofSites(sites) {
    return this.judge(({ amounts }) => sites.reduce((sum, site) => sum + amounts[site], 0));
  }

  /** Gives a function from the index of one of the key's values to its change. */
  ofValues(key) {
    const byValue = new Map();
    for (const [costs, amounts] of this.setAmounts)
      byValue.set(costs, this.selection.amountsByValue(key, amounts));
    return (value) => this.judge((costs) => byValue.get(costs)[value]);
  }

  ofAll() {
    return this.judge(({ amounts }) => sumOf(amounts));
  }

  rateText(rate) {
    const { diff, columns } = this.profile;
    return diff.byShare ? shareText(rate, 1) : amountText(rate, columns.at(-1));
  }

  sizeText({ size }) {
    return `${size < 0 ? "−" : "+"}${this.rateText(Math.abs(size))}`;
  }
}

/** The class that colours a change. */
export function toneOf({ isReal, size }) {
  if (!isReal) return "faint";
  return size > 0 ? "more" : "less";
}

export function verdictOf({ isReal, before, after, size }) {
  if (!isReal) return "within sampling noise";
  if (before === 0 || after === 0) return before === 0 ? "new" : "gone";
  return `${shareText(Math.abs(size), before)} ${size > 0 ? "more" : "less"}`;
}
