// One student's attempts, in a panel over the page.

/**
 * @param {Row} row
 * @returns {Attempt[]}
 */
function attemptsOf({ grade }) {
  return grade.record === undefined ? [] : readRecord(grade.record);
}

/** @param {Content[]} content */
function showDrawer(...content) {
  const drawer = /** @type {HTMLDialogElement} */ (byId("drawer"));
  const sheet = elementWith("div.sheet", { tabindex: -1 }, content);
  fill(drawer, sheet);
  if (!drawer.open) drawer.showModal();
  sheet.focus();
}

function closeDrawer() {
  /** @type {HTMLDialogElement} */ (byId("drawer")).close();
}

/**
 * @param {string} title
 * @param {Content} hint
 * @param {Content[]} buttons
 */
function drawerHeading(title, hint, ...buttons) {
  return element("header", element("div", element("h2", title), element("p.hint", hint)), buttons,
    elementWith("button.plain", { click: closeDrawer }, "Close"));
}

/** @param {Attempt} attempt */
function attemptFacts(attempt) {
  const { performance: speed, environment, submission } = attempt;
  const rate = speed && speed[speed.metric];
  const lateness = latenessText(attempt) + (attempt.penalty ? `, −${attempt.penalty}` : "");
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
        element("b", `${Number(check.score.toFixed(2))}/${Number(check.max_score.toFixed(2))}`));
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

/** @param {Attempt} attempt */
function attemptView(attempt) {
  const unplaced = new Set(attempt.comments);
  const listings = attempt.files.map((file) => sourceListing(file, unplaced));
  return [
    element("p.summary", verdictBadge(attempt.verdict), prose(attempt.summary || "")),
    element("div.facts", attemptChecks(attempt), attemptFacts(attempt)),
    [...unplaced].map((remark) => remarkBox(remark, true)),
    remarkLinks(listings),
    listings,
  ];
}

/**
 * @param {Task} task
 * @param {Row} row
 * @param {Row[]} among What the arrows step through.
 * @param {number} [chosen] The attempt to show, if not the one that counts.
 */
function openStudent(task, row, among, chosen) {
  const { student, grade } = row;
  const attempts = attemptsOf(row);
  const absence = row.grade.score === null
    ? "No submission is known to be this student's, but one may be in another row or have been " +
      "missed. Correct the roster or the course file, or give an override."
    : "Nothing was handed in.";
  const shown = chosen === undefined ? attempts.findIndex((each) => each.counted) : chosen;
  /** @type {(label: string, title: string, step: number) => Content} */
  const arrow = (label, title, step) => {
    const other = among[among.indexOf(row) + step];
    return elementWith("button.plain",
      { title, disabled: !other, click: () => openStudent(task, other, among) }, label);
  };
  const about = new Set([student.id, student.login, student.group, student.email, task.name]);
  about.delete(nameOf(student));
  showDrawer(
    drawerHeading(nameOf(student), [...about].filter(Boolean).join(" · "),
      element("p.final", grade.score === null ? "No score"
        : [element("b", grade.score), ` / ${task.points}`]),
      arrow("←", "Previous student", -1), arrow("→", "Next student", 1)),
    grade.override !== undefined && element("div.remark.open", element("h4", "Your override"),
      element("p", grade.override || "No reason was given.")),
    attempts.length > 1 && tabs(attempts.map((attempt, index) => ({
      label: [attempt.submission ? attempt.submission.id : index + 1,
        attempt.counted && element("b", "counts")],
      current: index === shown,
      click: () => openStudent(task, row, among, index),
    }))),
    shown < 0 ? element("p.summary", absence) : attemptView(attempts[shown]));
}
