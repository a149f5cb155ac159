// The verdicts of a diff, as diff/significance.c gives them. They are worked out again here
// because the filters and the boxes of the graph are the reader's to choose.
import { Costs } from "./costs.js";
import { amountText, shareText } from "./format.js";
import { sumBySet, sumOf } from "./selection.js";
import { pValueOf, statisticOf, weigh } from "./significance.js";

function judgeOn(basis, amounts, chance, kind, { burst, hasExcuse, isUnmatched }) {
  const drift = kind === "whole" ? 1 : basis.drift;
  const isRelative = basis.isRelative && kind !== "whole";
  const [before, after] = amounts.sides.map(({ value }, side) => value / basis.extents[side]);
  const ratio = before + after ? after / before : 1;
  const isUnlikely = (factor) => pValueOf(statisticOf(basis, amounts, burst, factor)) < chance;
  const exceedsNoise = isUnlikely(1);
  const isOwn = isRelative
    ? exceedsNoise || kind !== "total"
    : exceedsNoise && ratio > 1 === ratio > drift;
  const isExcused = isUnmatched || (hasExcuse && basis.per === "second");
  const isReal = isOwn && !isExcused && isUnlikely(drift);
  const growth = ratio / (isRelative ? drift : 1) - 1;
  return { before, after, size: after - before, growth, isReal, exceedsNoise };
}

/** Where the basis is in doubt, each must agree. */
function agreed(verdicts) {
  const shown = verdicts.at(-1);
  const agrees = ({ isReal, growth }) => isReal && growth > 0 === shown.growth > 0;
  const isReal = verdicts.every(agrees);
  return { ...shown, isReal, isInDoubt: !isReal && verdicts.some((verdict) => verdict.isReal) };
}

export class Changes {
  constructor(profile, selection, kept) {
    this.profile = profile;
    this.selection = selection;
    this.setAmounts = new Map(); // for each Costs, its amounts by label set before any filter
    this.bursts = new Map(
      profile.diff.tags.map(([key, value, burst]) => [JSON.stringify([key, value]), burst]),
    );
    const costsOf = (amounts) => {
      const costs = new Costs(profile, selection.filtered(amounts), kept);
      this.setAmounts.set(costs, sumBySet(profile, amounts));
      return costs;
    };
    const ofSide = (amounts, side) =>
      amounts.map((amount, site) => (site < profile.sides[0].sites === (side === 0) ? amount : 0));
    this.type = profile.types[profile.usualType];
    const counts = profile.types.findIndex(({ name }) => name === this.type.countedBy);
    this.sides = profile.sides.map(({ usualWeight }, side) => {
      const values = ofSide(profile.sites.values[profile.usualType], side);
      const samples = ofSide(profile.sites.values[counts], side);
      const squared = (value, site) => samples[site] && value ** 2 / samples[site];
      return {
        usualWeight,
        values: costsOf(values),
        samples: costsOf(samples),
        squares: !this.type.isTimed && costsOf(values.map(squared)),
      };
    });
  }

  /** Returns the verdict on each basis. `amountIn` picks a figure from Costs. */
  verdictsOf(amountIn, kind, traits) {
    const { bases, odds } = this.profile.diff;
    const costs = this.sides.map(({ usualWeight, values, samples, squares }) => ({
      usualWeight,
      value: amountIn(values),
      samples: amountIn(samples),
      squares: squares ? amountIn(squares) : 0,
    }));
    const amounts = weigh(this.type, costs);
    const sum = costs[0].value + costs[1].value;
    return bases.map((basis) => judgeOn(basis, amounts, sum / odds[kind], kind, traits));
  }

  judge(amountIn, kind, traits = {}) {
    return { ...agreed(this.verdictsOf(amountIn, kind, traits)), isUnmatched: traits.isUnmatched };
  }

  traitsOf(fn, measure) {
    const [isUnmatched, ...figures] = this.profile.diff.functions[fn] ?? [];
    const [burst, hasExcuse] = measure === "self" ? figures : figures.slice(2);
    return { isUnmatched, burst, hasExcuse };
  }

  /** `measure` is "self" or "total". */
  ofFunction(fn, measure) {
    return this.judge((costs) => costs[measure][fn], measure, this.traitsOf(fn, measure));
  }

  ofBox({ kind, key }, sites) {
    const amountIn = ({ amounts }) => sites.reduce((sum, site) => sum + amounts[site], 0);
    const traits = kind === "function" ? this.traitsOf(key, "total") : this.profile.diff.whole;
    return this.judge(amountIn, "total", traits);
  }

  /** Returns a function from the index of one of the key's values to its change. */
  ofValues(key) {
    const byValue = new Map();
    for (const [costs, amounts] of this.setAmounts)
      byValue.set(costs, this.selection.amountsByValue(key, amounts));
    return (value) => {
      const burst = this.bursts.get(JSON.stringify([key.name, key.values[value]]));
      return this.judge((costs) => byValue.get(costs)[value], "group", { burst });
    };
  }

  /** Returns whether most of the whole's change per run is the real changes of its functions. */
  isExplained({ growth, size }) {
    const { bases, functions } = this.profile.diff;
    if (bases[0].per !== "run" || bases[0].isZeroSum || Math.abs(growth) < 0.1) return false;
    const realSizes = functions.map((_, fn) => {
      const [own] = this.verdictsOf((costs) => costs.self[fn], "self", this.traitsOf(fn, "self"));
      return own.isReal ? own.size : 0;
    });
    return sumOf(realSizes) / size > 2 / 3;
  }

  ofAll() {
    const { whole } = this.profile.diff;
    const verdicts = this.verdictsOf(({ amounts }) => sumOf(amounts), "whole", whole);
    verdicts[0].isReal ||= this.isExplained(verdicts[0]);
    return agreed(verdicts);
  }

  rateText(rate) {
    const { diff } = this.profile;
    if (diff.per === "total") return shareText(rate, 1);
    return amountText(rate, this.type) + (diff.per === "second" ? "/s" : "");
  }

  sizeText({ size }) {
    return `${size < 0 ? "−" : "+"}${this.rateText(Math.abs(size))}`;
  }
}

/** Returns the class that colours a change. */
export function toneOf({ isReal, growth }) {
  if (!isReal) return "faint";
  return growth > 0 ? "more" : "less";
}

export function growthText({ before, after, growth }) {
  if ((before === 0) !== (after === 0)) return before === 0 ? "new" : "gone";
  const percent = Math.round(Math.abs(growth) * 100);
  return `${growth < 0 && percent ? "−" : "+"}${percent}%`;
}

export function verdictOf({ isReal, isInDoubt, isUnmatched, exceedsNoise, before, after, growth }) {
  if (isInDoubt) return "depends on the basis";
  if (!isReal && !exceedsNoise) return "within sampling noise";
  if (!isReal) return isUnmatched ? "not matched" : "moved with the rest";
  if (before === 0 || after === 0) return before === 0 ? "new" : "gone";
  return `${shareText(Math.abs(growth), 1)} ${growth > 0 ? "more" : "less"}`;
}
