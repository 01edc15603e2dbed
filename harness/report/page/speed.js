// The speed plot and the leaderboard. Only figures of one problem on one device are compared,
// and an estimate never with a measurement.

/**
 * @param {Row[]} rows
 * @returns {Bench[]}
 */
function benchesOf(rows) {
  const timed = rows.flatMap((row) => {
    const speed = row.grade.speed;
    if (!speed || !speed.rate || !speed.vs_plain) return [];
    const ratio = speed.vs_plain;
    // An estimate has no interval, but its third digit tells nothing.
    const spread = speed.estimated ? 1.01 : 1;
    const low = speed.vs_plain_low || ratio / spread, high = speed.vs_plain_high || ratio * spread;
    return [{ row, speed, rate: speed.rate, ratio, low, high }];
  });
  const benches = groupBy(timed, ({ speed }) =>
    JSON.stringify([speed.estimated, speed.device, speed.driver, speed.shape, speed.metric]));
  return [...benches.values()].sort((a, b) => b.length - a.length)
    .map((entries) => ({ speed: entries[0].speed, entries }));
}

/** @param {Bench} bench */
function benchName({ speed }) {
  const device = speed.estimated ? `Estimate for the ${speed.device}` : speed.device;
  const parts = [device, speed.driver && `driver ${speed.driver}`, speed.shape];
  return parts.filter(Boolean).join(" · ");
}

/** @param {Grade} grade */
function measuredSpeed({ speed, measured }) {
  return speed && !speed.estimated ? speed : measured;
}

/**
 * The rate that counts. An estimate says so, and has the measured rate beside it.
 * @param {Timed} entry
 */
function entryText({ row: { grade: { measured } }, speed, rate }) {
  const text = rateText(rate, speed.metric);
  if (!speed.estimated) return text;
  if (!measured || !measured.rate) return `${text} estimated`;
  return `${text} estimated\n${rateText(measured.rate, measured.metric)} measured`;
}

/**
 * A dot for each kernel while they fit, and bars beyond that.
 * @param {View} view
 * @param {Bench} bench
 * @param {number} end The rate at the right edge.
 */
function speedColumns(view, bench, end) {
  const BINS = 48, MOST_DOTS = 14;
  const bins = groupBy(bench.entries,
    ({ rate }) => Math.min(BINS - 1, Math.floor(rate / end * BINS)));
  const tallest = Math.max(...[...bins.values()].map((bin) => bin.length));
  const text = (/** @type {number} */ rate) => rateText(rate, bench.speed.metric);
  // The table sorts by speed, so the keyboard need not stop at each dot.
  const tabindex = -1;
  return [...bins].map(([index, bin]) => {
    const rows = bin.map(({ row }) => row);
    const style = `left: ${percent(index / BINS)}; width: ${percent(1 / BINS)}; ` +
      `--share: ${bin.length / tallest}`;
    if (tallest <= MOST_DOTS) {
      return elementWith("span.dots", { style }, bin.map((entry) =>
        elementWith(`button.${verdictOf(entry.row.grade.verdict).tone}`, {
          tabindex,
          click: () => goToReview(entry.row),
          title: `${entry.row.student.label}: ${entryText(entry)}`,
        })));
    }
    const range = `${text(index * end / BINS)} to ${text((index + 1) * end / BINS)}`;
    const label = subset(view, `${range} (${benchName(bench)})`, rows);
    return elementWith("button.stack", {
      style,
      tabindex,
      click: () => goToSubset(label),
      title: `${range}: ${counted(bin.length, "student")}`,
    }, stripes(rows));
  });
}

/**
 * @param {View} view
 * @param {Bench} bench
 */
function speedPlot(view, bench) {
  const { metric } = bench.speed;
  const peak = median(bench.entries.flatMap(({ row }) =>
    (row.grade.speed && row.grade.speed.peak) || []));
  const plain = median(bench.entries.map(({ rate, ratio }) => rate / ratio));
  const fastest = bench.entries.reduce((most, { rate }) => Math.max(most, rate), plain);
  const end = 1.06 * Math.max(fastest, peak || 0);
  const at = (/** @type {number} */ rate) => ({ style: `left: ${percent(rate / end)}` });
  /** @type {(name: string, rate: number) => Content} */
  const mark = (name, rate) => elementWith(`span.mark.${name}`, at(rate),
    element(rate < end / 2 ? "span.after" : "span", `${name} ${rateText(rate, metric)}`));
  const step = roundStep(end / 7);
  const ticks = Array.from({ length: Math.floor(end / step) + 1 }, (_, i) =>
    elementWith("span.tick", at(i * step), THREE_DIGITS.format(i * step * metricOf(metric).scale)));
  return element("figure", element("div.plot",
    mark("plain", plain), peak > 0 && mark("peak", peak),
    speedColumns(view, bench, end), ticks), element("p.device", benchName(bench)));
}

/** @param {View} view */
function speedSection(view) {
  const benches = benchesOf(view.rows);
  if (!benches.length) return section("speed", "Speed", "No kernel was timed.");
  const { name, unit } = metricOf(benches[0].speed.metric);
  const peak = benches[0].speed.peak ? ". The peak is what the task's tuned kernel reaches" : "";
  const title = benches.every(({ speed }) => speed.estimated) ? `${name}, estimated` : name;
  return section("speed", title, `In ${unit}${peak}`,
    benches.map((bench) => speedPlot(view, bench)));
}

/**
 * Fastest first. An entry shares the rank above it when its interval reaches that of every entry
 * of that rank; comparing only neighbours would chain a whole class into one tie.
 * @param {Timed[]} entries
 */
function ranked(entries) {
  const sorted = entries.slice().sort((a, b) => b.ratio - a.ratio);
  let rank = 0, floor = Infinity;
  const ranks = sorted.map((entry, index) => {
    if (entry.high < floor) [rank, floor] = [index + 1, 0];
    floor = Math.max(floor, entry.low);
    return rank;
  });
  return sorted.map((entry, i) =>
    ({ ...entry, rank: ranks[i], tied: ranks[i - 1] === ranks[i] || ranks[i + 1] === ranks[i] }));
}

/**
 * @param {View} view
 * @param {Bench} bench
 */
function leaderboard(view, bench) {
  const entries = ranked(bench.entries);
  const among = subset(view, `Leaderboard (${benchName(bench)})`, entries.map(({ row }) => row));
  const end = entries.reduce((most, { high }) => Math.max(most, high), 0);
  const list = bench.speed.estimated ? "ol.ranking.estimated" : "ol.ranking";
  return element("figure", growing(element(list), entries, 15, (entry) => {
    const interval =
      `left: ${percent(entry.low / end)}; width: ${percent((entry.high - entry.low) / end)}`;
    return element("li",
      element("b.rank", entry.rank, entry.tied && "="),
      studentButton(entry.row, among),
      elementWith("span.meter.good", { title: `${ratioText(entry.low)}–${ratioText(entry.high)}` },
        elementWith("i", { style: `width: ${percent(entry.ratio / end)}` }),
        !bench.speed.estimated && elementWith("u", { style: interval })),
      element("b", ratioText(entry.ratio)),
      element("span.hint", entryText(entry)));
  }), element("p.device", benchName(bench)));
}

/** @param {View} view */
function leaderboardSection(view) {
  const benches = benchesOf(view.rows.filter(({ grade }) => grade.verdict === "accepted"));
  const rule = benches.every(({ speed }) => speed.estimated)
    ? "Accepted kernels against plain, by their estimated speed on a GPU; those within 2% tie (=)"
    : "Accepted kernels against plain; those within measurement error tie (=)";
  const hint = benches.length ? rule : "No accepted kernel was timed.";
  return section("leaderboard", "Leaderboard", hint,
    benches.map((bench) => leaderboard(view, bench)));
}
