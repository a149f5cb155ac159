// The test of diff/significance.c, which has the reasons for each step. The cases of
// test/core/support/view_cases.h hold the two to the same results.

const CORRECTION = 0.5;
const LEAST_SPREAD = 0.04;
const SPREAD_OF_BRIEF = 0.11;
const BRIEF_SECONDS = 2;

/** Returns each side's value with what one sample stands for, and their mean in seconds. */
export function weigh({ isTimed, isCount }, costs) {
  const heaviness = ({ value, squares }) => value && squares / value;
  const heaviest = isTimed ? 0 : Math.max(...costs.map(heaviness));
  const sides = costs.map(({ usualWeight, value, samples }) => ({
    value,
    weight: Math.max(usualWeight, heaviest, samples ? value / samples : 0),
  }));
  const mean = (costs[0].value + costs[1].value) / 2;
  return { sides, seconds: isTimed ? mean / (isCount ? 100 : 1e9) : Infinity };
}

/** Returns the G statistic of what `weigh` gave, against a growth by `factor`. */
export function statisticOf({ per, extents }, { sides, seconds }, burst, factor) {
  const [before, after] = sides.map(({ value, weight }, side) => {
    const size = per !== "run" && burst > 2 * weight ? 1.25 * burst : weight;
    return { count: value / size, exposure: (extents[side] * (side ? factor : 1)) / size };
  });
  const all = before.count + after.count;
  const share = before.exposure / (before.exposure + after.exposure);
  if (!(Math.abs(before.count - all * share) > CORRECTION)) return 0;
  const term = ({ count }, expected) => {
    const corrected = count + (count < expected ? CORRECTION : -CORRECTION);
    return 2 * corrected * Math.log(corrected / expected);
  };
  const briefness = per === "run" ? 1 / (1 + seconds / BRIEF_SECONDS) : 0;
  const spread = LEAST_SPREAD + SPREAD_OF_BRIEF * briefness;
  return (
    (term(before, all * share) + term(after, all * (1 - share))) /
    Math.max(1, spread ** 2 * all * share * (1 - share))
  );
}

/** Returns a bound on the chance that noise alone gives such a statistic. */
export function pValueOf(statistic) {
  return statistic > 1 ? Math.sqrt(2 / (Math.PI * statistic)) * Math.exp(-statistic / 2) : 1;
}
