// Who needs the instructor, most urgent first. An override settles a case.

/**
 * What is true of everybody singles nobody out, so it is said once.
 * @param {Row[]} rows
 */
function classWide(rows) {
  const attempts = rows.filter(({ grade }) => grade.attempts);
  return {
    notStarted: rows.length > 1 && !attempts.length,
    noTimes: attempts.length > 1 && attempts.every(({ grade }) => grade.lateness_unknown),
  };
}

/**
 * @param {Task} task
 * @param {Row[]} rows
 * @returns {(Filter & {tone: string, advice: string, rows: Row[]})[]}
 */
function concernsOf(task, rows) {
  const { notStarted, noTimes } = classWide(rows);
  if (notStarted) return [];
  const alike = new Set(task.similar.flatMap((group) => group.students.map((i) => rows[i])));
  /** @type {(Filter & {tone: string, advice: string})[]} */
  const concerns = [{
    label: "Not graded: a fault on our side",
    advice: "They have no score yet. Run the same command again.",
    tone: "open",
    test: ({ grade }) => grade.verdict === "grader_error",
  }, {
    label: "Waiting for your decision",
    advice: "clgrade will not guess. Read the submission and give an override.",
    tone: "open",
    test: ({ grade }) => grade.score === null && grade.verdict !== "grader_error",
  }, {
    label: "Handed in, but not working",
    advice: "The kernel does not build, does not finish or gives wrong output.",
    tone: "bad",
    test: ({ grade }) => ["bad", "broken"].includes(verdictOf(grade.verdict).tone),
  }, {
    label: "Nothing handed in",
    advice: "No submission, no kernel file, or the untouched starter.",
    tone: "none",
    test: ({ grade }) => grade.verdict === "not_submitted",
  }, {
    label: "Same unusual code",
    advice: "A reason to look, not proof of copying.",
    tone: "unsafe",
    test: (row) => alike.has(row),
  }, {
    label: "Lateness unknown",
    advice: "No server recorded when these came in, so nothing was taken off.",
    tone: "slow",
    test: ({ grade }) => !noTimes && Boolean(grade.lateness_unknown),
  }];
  const unsettled = rows.filter(({ grade }) => grade.override === undefined);
  return concerns.map((concern) => ({ ...concern, rows: unsettled.filter(concern.test) }))
    .filter((concern) => concern.rows.length);
}

/**
 * @param {Task} task
 * @param {Row[]} rows
 */
function attentionCount(task, rows) {
  return new Set(concernsOf(task, rows).flatMap((concern) => concern.rows)).size;
}

/**
 * @param {View} view
 * @param {string[]} notices
 */
function attentionSection(view, notices) {
  const count = attentionCount(view.task, view.rows);
  const title = count ? `${counted(count, "student")} need${count === 1 ? "s" : ""} attention`
    : "Nobody needs attention";
  const concerns = concernsOf(view.task, view.rows).map((concern) =>
    element(`li.concern.${concern.tone}`,
      element("strong.count", counted(concern.rows.length)),
      element("div", element("h3", concern.label), element("p.hint", concern.advice)),
      someNames(view, concern.label, concern.rows)));
  const { notStarted, noTimes } = classWide(view.rows);
  const hint = notStarted ? "Nothing has been handed in for this task yet."
    : noTimes && "No submission has a trusted time, so nothing was taken off for lateness.";
  return section("attention", title, hint, element("ul.concerns", concerns),
    notices.length > 0 && element("div.notices", element("h3", "From this run"),
      growing(element("ul"), notices, 4, (notice) => element("li", notice))));
}
