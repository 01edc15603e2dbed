// Reads the page's data, and words it.

/** @type {Record<string, {label: string, tone: string}>} */
const VERDICTS = {
  accepted: { label: "Accepted", tone: "good" },
  too_slow: { label: "Too slow", tone: "slow" },
  unsafe: { label: "Unsafe", tone: "unsafe" },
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
 * @param {View} view
 * @param {Row} row
 * @param {Row[]} among
 */
function studentButton(view, row, among) {
  const tone = verdictOf(row.grade.verdict).tone;
  return elementWith(`button.student.${tone}`, { click: () => view.open(row, among) },
    nameOf(row.student));
}

/**
 * The first few students, and a way to the rest in the table.
 * @param {View} view
 * @param {string} label
 * @param {Row[]} rows
 */
function someNames(view, label, rows) {
  const named = rows.slice(0, rows.length > 8 ? 6 : 8);
  return element("div.names", named.map((row) => studentButton(view, row, rows)),
    named.length < rows.length && elementWith("button.link",
      { click: () => view.filter(label, rows) }, `All ${counted(rows.length)} →`));
}
