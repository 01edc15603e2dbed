// Reads the page's data, and words it.

/** @type {Record<string, {label: string, tone: string}>} */
const VERDICTS = {
  accepted: { label: "Accepted", tone: "good" },
  too_slow: { label: "Too slow", tone: "slow" },
  unsafe: { label: "Unsafe", tone: "unsafe" },
  incomplete: { label: "Incomplete", tone: "unsafe" },
  wrong_answer: { label: "Wrong answer", tone: "bad" },
  crashed: { label: "Crashed", tone: "bad" },
  timeout: { label: "Timed out", tone: "bad" },
  bad_signature: { label: "Wrong signature", tone: "broken" },
  build_error: { label: "Build error", tone: "broken" },
  over_limit: { label: "Over a limit", tone: "broken" },
  needs_review: { label: "Needs review", tone: "open" },
  unsupported: { label: "Unsupported", tone: "open" },
  grader_error: { label: "Grader error", tone: "open" },
  not_submitted: { label: "Not submitted", tone: "none" },
};

/** @type {Record<string, {name: string, unit: string, scale: number}>} */
const METRICS = {
  gb_per_s: { name: "Bandwidth", unit: "GB/s", scale: 1 },
  gflops: { name: "Arithmetic rate", unit: "GFlops", scale: 1 },
  keys_per_s: { name: "Sorting rate", unit: "M keys/s", scale: 1e-6 },
};

const WHOLE = new Intl.NumberFormat("en");
const THREE_DIGITS = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

/** @type {string[] | undefined} */
let recordLines;

/** @param {number} number */
function readRecord(number) {
  recordLines = recordLines || String(byId("records").textContent).split("\n");
  return JSON.parse(recordLines[number]);
}

/** @param {string} verdict */
function verdictOf(verdict) {
  return VERDICTS[verdict] || { label: verdict, tone: "open" };
}

/** @param {string} metric */
function metricOf(metric) {
  return METRICS[metric] || { name: "Speed", unit: metric, scale: 1 };
}

/**
 * @param {number} count
 * @param {string} [noun]
 */
function counted(count, noun) {
  return WHOLE.format(count) + (noun ? ` ${noun}${count === 1 ? "" : "s"}` : "");
}

/**
 * @param {number} rate
 * @param {string} metric
 */
function rateText(rate, metric) {
  return `${THREE_DIGITS.format(rate * metricOf(metric).scale)} ${metricOf(metric).unit}`;
}

/** @param {number} score */
function rounded(score) {
  return Number(score.toFixed(2));
}

/** @param {number} ratio */
function ratioText(ratio) {
  return `${ratio.toFixed(2)}×`;
}

/** @param {{days_late?: number, lateness_unknown?: boolean}} handed */
function latenessText(handed) {
  if (handed.lateness_unknown) return "time unknown";
  return handed.days_late ? `${counted(handed.days_late, "day")} late` : "";
}

/** @param {Student} student */
function nameOf(student) {
  return student.name || student.id;
}

/** @param {number[]} values */
function median(values) {
  const sorted = values.slice().sort((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/**
 * @template T, K
 * @param {T[]} items
 * @param {(item: T) => K} keyOf
 */
function groupBy(items, keyOf) {
  /** @type {Map<K, T[]>} */
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** @param {Row} row */
function verdictOrder(row) {
  return Object.keys(VERDICTS).indexOf(row.grade.verdict);
}

/**
 * The rows of each verdict that occurs, the best verdict first.
 * @param {Row[]} rows
 */
function byVerdict(rows) {
  return [...groupBy(rows, (row) => row.grade.verdict)]
    .sort((a, b) => verdictOrder(a[1][0]) - verdictOrder(b[1][0]));
}

/** @param {string} verdict */
function verdictBadge(verdict) {
  return element(`span.badge.${verdictOf(verdict).tone}`, verdictOf(verdict).label);
}

/**
 * Lets an address name the rows by their label, which it returns.
 * @param {View} view
 * @param {string} label
 * @param {Row[]} rows
 */
function subset(view, label, rows) {
  view.subsets.set(label, rows);
  return label;
}

/**
 * @param {Row} row
 * @param {string} [among] The subset that the review's arrows step through.
 */
function studentButton(row, among = "") {
  return elementWith(`button.student.${verdictOf(row.grade.verdict).tone}`,
    { click: () => goToReview(row, { among }) }, row.student.label);
}

/**
 * The first few students of a subset, and a way to the rest in the table.
 * @param {string} label
 * @param {Row[]} rows
 */
function someNames(label, rows) {
  const named = rows.slice(0, rows.length > 8 ? atMost(6) : 8);
  return element("div.names", named.map((row) => studentButton(row, label)),
    named.length < rows.length && elementWith("button.link",
      { click: () => goToSubset(label) }, `All ${counted(rows.length)} →`));
}
