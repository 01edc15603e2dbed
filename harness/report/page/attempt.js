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
 * @param {Attempt} attempt
 * @param {Grade} grade
 */
function attemptFacts(attempt, grade) {
  const { performance: speed, environment, submission } = attempt;
  const rate = speed && speed[speed.metric];
  const lateness = latenessAndPenalty(attempt, grade);
  const facts = {
    Speed: speed && rate && [rateText(rate, speed.metric),
      speed.vs_plain && `${ratioText(speed.vs_plain)} plain`,
      speed.of_peak && `${Math.round(100 * speed.of_peak)}% of peak`].filter(Boolean).join(" · "),
    "Handed in": [attempt.time && attempt.time.replace(/T(\d\d:\d\d)(:\d\d)?/, " $1 "), lateness]
      .filter(Boolean).join(" · "),
    Link: attempt.url && (/^https?:\/\//.test(attempt.url)
      ? elementWith("a", { href: attempt.url, target: "_blank" }, attempt.url) : attempt.url),
    Commit: submission && submission.commit && element("code", submission.commit.slice(0, 12)),
    Device: environment && environment.device,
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
  const listings = attempt.files.map((file) => sourceListing(file, unplaced));
  return [
    element("p.summary", verdictBadge(attempt.verdict), prose(attempt.summary || "")),
    element("div.facts", attemptChecks(attempt), attemptFacts(attempt, grade)),
    [...unplaced].map((remark) => remarkBox(remark, true)),
    remarkLinks(listings),
    listings,
  ];
}
