// The class at a glance: verdicts, scores and mistakes.

/**
 * One stripe for each verdict, as long as its share of the rows.
 * @param {Row[]} rows
 */
function stripes(rows) {
  return byVerdict(rows).map(([verdict, same]) =>
    elementWith(`i.${verdictOf(verdict).tone}`, { style: `flex-grow: ${same.length}` }));
}

/** @param {View} view */
function verdictBar(view) {
  const legend = byVerdict(view.rows).map(([verdict, rows]) => {
    const { label, tone } = verdictOf(verdict);
    return elementWith(`button.${tone}`, { click: () => goToSubset(label) },
      subset(view, label, rows), element("b", counted(rows.length)));
  });
  return element("div.verdicts", element("div.stripes", stripes(view.rows)),
    element("div.legend", legend));
}

/**
 * The least of 1, 2, 5, 10, 20... (or 0.1, 0.2...) that is at least the value.
 * @param {number} value
 */
function roundStep(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 5].find((factor) => factor * power >= value) || 10);
}

/** @param {View} view */
function scoresSection(view) {
  const rows = view.rows.filter((row) => row.grade.score !== null);
  if (!rows.length) return section("scores", "Scores", "Nobody has a score yet.");
  const scores = rows.map((row) => Number(row.grade.score));
  const top = scores.reduce((a, b) => Math.max(a, b), view.task.points) || 1;
  const step = Math.max(scores.every(Number.isInteger) ? 1 : 0, roundStep(top / 12));
  const binOf = (/** @type {number} */ score) => Math.max(0, Math.floor(score / step + 1e-9));
  const bins = groupBy(rows, (row) => binOf(Number(row.grade.score)));
  const tallest = Math.max(...[...bins.values()].map((bin) => bin.length));
  const columns = Array.from({ length: binOf(top) + 1 }, (_, index) => {
    const bin = bins.get(index) || [];
    const from = Number((index * step).toFixed(3));
    const label = `${from}${bin.some((row) => row.grade.score !== from) ? "+" : ""}`;
    const name = subset(view, `Score ${label}`, bin);
    return elementWith("button", {
      click: () => goToSubset(name),
      disabled: !bin.length,
      "aria-label": `${name}: ${counted(bin.length, "student")}`,
    }, bin.length > 0 && element("b", counted(bin.length)),
    elementWith("span.stack", { style: `--share: ${bin.length / tallest}` }, stripes(bin)),
    element("span.tick", label));
  });
  const mean = scores.reduce((a, b) => a + b) / scores.length;
  const hint = `Median ${rounded(median(scores))} and mean ${rounded(mean)} ` +
    `of ${view.task.points}, after penalties and overrides`;
  return section("scores", "Scores", hint, element("div.histogram", columns));
}

/**
 * A message, with its `code` set as code.
 * @param {string} message
 */
function prose(message) {
  return message.split(/`([^`]+)`/).map((part, i) => (i % 2 ? element("code", part) : part));
}

/**
 * @param {Row} row
 * @param {string} rule
 */
function exampleOf(row, rule) {
  const attempt = attemptsOf(row).find((each) => each.counted);
  const remark = attempt && (attempt.comments || []).find((each) => each.rule === rule);
  return remark && prose(remark.message);
}

/**
 * @param {View} view
 * @param {Record<string, string>} titles
 */
function mistakesSection(view, titles) {
  const made = view.rows.filter((row) => row.grade.verdict !== "not_submitted" &&
    verdictOf(row.grade.verdict).tone !== "open")
    .flatMap((row) => Object.keys(row.grade.mistakes).map((rule) => ({ row, rule })));
  const rules = [...groupBy(made, ({ rule }) => rule)]
    .map(([rule, cases]) => ({ rule, rows: cases.map(({ row }) => row) }))
    .sort((a, b) => b.rows.length - a.rows.length);
  rules.forEach(({ rule, rows }) => subset(view, rule, rows));
  const list = growing(element("div.mistakes"), rules, 6, ({ rule, rows }) => {
    const tone = rows[0].grade.mistakes[rule] === "error" ? "bad" : "slow";
    const width = `width: ${percent(rows.length / rules[0].rows.length)}`;
    return elementWith(`button.${tone}`, { title: titles[rule], click: () => goToSubset(rule) },
      element("h3", rule), element("span.meter", elementWith("i", { style: width })),
      element("b", counted(rows.length)), element("span.hint", exampleOf(rows[0], rule)));
  });
  return section("mistakes", "Commonest mistakes",
    rules.length ? "How many students made each, with one example" : "None were found.", list);
}
