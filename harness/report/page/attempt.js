// One attempt: its checks, its facts and its source.

/**
 * @param {Row} row
 * @returns {Attempt[]}
 */
function attemptsOf({ grade }) {
  return grade.record === undefined ? [] : readRecord(grade.record);
}

/**
 * An override is the final score, so nothing is taken off it.
 * @param {Attempt} attempt
 * @param {Grade} grade
 */
function latenessAndPenalty(attempt, grade) {
  const penalty = grade.override === undefined ? attempt.penalty && `−${rounded(attempt.penalty)}`
    : attempt.days_late && "no penalty";
  return [latenessText(attempt), penalty].filter(Boolean).join(", ");
}

/**
 * @param {Figures} figures
 * @param {string} device
 */
function figuresText(figures, device) {
  const { [figures.metric]: rate, vs_plain: ratio, of_peak: share } = figures;
  return rate && [`${rateText(rate, figures.metric)} on ${device}`,
    ratio && `${ratioText(ratio)} plain`,
    share && `${Math.round(100 * share)}% of its peak`].filter(Boolean).join(" · ");
}

/**
 * @param {Attempt} attempt
 * @param {Grade} grade
 */
function attemptFacts(attempt, grade) {
  const { performance: measured, estimate, environment, submission } = attempt;
  const device = environment && environment.device;
  const lateness = latenessAndPenalty(attempt, grade);
  const facts = {
    Estimate: estimate && figuresText(estimate, `the ${estimate.device}`),
    "Limited by": estimate && estimate.limited_by.replace("_", " "),
    Measured: measured && figuresText(measured, device || "the grader's device"),
    "Handed in": [attempt.time && attempt.time.replace(/T(\d\d:\d\d)(:\d\d)?/, " $1 "), lateness]
      .filter(Boolean).join(" · "),
    Link: attempt.url && (/^https?:\/\//.test(attempt.url)
      ? elementWith("a", { href: attempt.url, target: "_blank" }, attempt.url) : attempt.url),
    Commit: submission && submission.commit && element("code", submission.commit.slice(0, 12)),
    Device: !measured && device,
    Seed: environment && environment.seed && element("code", environment.seed),
    Sandbox: environment && environment.sandbox === false && "off",
  };
  return element("dl", Object.entries(facts).filter(([, value]) => value)
    .map(([name, value]) => [element("dt", name), element("dd", value)]));
}

/** @param {Attempt} attempt */
function attemptChecks(attempt) {
  /** @type {Record<string, string[]>} */
  const looks = { passed: ["good", "✓"], failed: ["bad", "✗"] };
  return element("ul.checks", (attempt.checks || []).map((check) => {
    const [tone, sign] = looks[check.status] || ["none", "–"];
    return element(`li.${tone}`, elementWith("i", { title: check.status }, sign), check.title,
      check.max_score > 0 && check.score !== null &&
        element("b", `${rounded(check.score)}/${rounded(check.max_score)}`));
  }));
}

/**
 * A way to each comment in the source, which may be far down.
 * @param {HTMLElement[]} listings
 */
function remarkLinks(listings) {
  const lines = listings.flatMap((listing) => [...listing.querySelectorAll(".marked")]);
  return lines.length > 0 && element("div.jumps", lines.map((line) => {
    const message = /** @type {Element} */ (line.nextElementSibling).querySelector("p");
    return elementWith("button", { click: () => line.scrollIntoView({ block: "center" }) },
      element("span.link", `Line ${line.getAttribute("data-line")}`),
      message && message.cloneNode(true));
  }));
}

/**
 * @param {Attempt} attempt
 * @param {Grade} grade
 */
function attemptView(attempt, grade) {
  const unplaced = new Set(attempt.comments);
  const costs = attempt.estimate ? attempt.estimate.lines : [];
  const listings = attempt.files.map((file) => sourceListing(file, unplaced, costs));
  return [
    element("p.summary", verdictBadge(attempt.verdict), prose(attempt.summary || "")),
    element("div.facts", attemptChecks(attempt), attemptFacts(attempt, grade)),
    [...unplaced].map((remark) => remarkBox(remark, true)),
    remarkLinks(listings),
    listings,
  ];
}
