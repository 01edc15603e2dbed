// Who needs the instructor, most urgent first. An override settles a case.

/**
 * What is true of most of the class singles nobody out, so it is said once.
 * @param {Row[]} rows
 */
function classWide(rows) {
  const attempts = rows.filter(({ grade }) => grade.attempts);
  const untimed = attempts.filter(({ grade }) => grade.lateness_unknown).length;
  const mostlyUntimed = untimed > 1 && untimed > attempts.length / 2;
  const which = untimed === attempts.length ? "No submission has a"
    : `${counted(untimed)} of ${counted(attempts.length)} submissions have no`;
  return {
    notStarted: rows.length > 1 && !attempts.length && "Nothing has been handed in for this task.",
    noTimes: mostlyUntimed && `${which} trusted time, so nothing was taken off for lateness.`,
  };
}

/**
 * Made before any draft is applied, so a settled student keeps a place to step on from.
 * @param {Task} task
 * @returns {Concern[]}
 */
function concernsOf(task) {
  const { notStarted, noTimes } = classWide(task.rows);
  if (notStarted) return [];
  /** @type {(Omit<Concern, "rows"> & {test: (row: Row) => boolean})[]} */
  const concerns = [{
    label: "Not graded: a fault on our side",
    advice: "They have no score yet. Run the same command again.",
    tone: "open",
    test: ({ grade }) => grade.verdict === "grader_error",
  }, {
    label: "Waiting for your decision",
    advice: "clgrade will not guess. Read the submission and give a score.",
    tone: "open",
    test: ({ grade }) => grade.score === null && grade.verdict !== "grader_error",
  }, {
    label: "Handed in, but not working",
    advice: "The kernel does not build, does not finish or gives wrong output.",
    tone: "bad",
    test: ({ grade }) => ["bad", "broken"].includes(verdictOf(grade.verdict).tone),
  }, {
    label: "Right output, but unsafe",
    advice: "It has a fault, such as an access out of bounds or a race.",
    tone: "unsafe",
    test: ({ grade }) => grade.verdict === "unsafe",
  }, {
    label: "Nothing handed in",
    advice: "No submission, no kernel file, or the untouched starter.",
    tone: "none",
    test: ({ grade }) => grade.verdict === "not_submitted",
  }, {
    label: "Same unusual code",
    advice: "A reason to look, not proof of copying.",
    tone: "unsafe",
    test: ({ group }) => Boolean(group),
  }, {
    label: "Lateness unknown",
    advice: "No server recorded when these came in, so nothing was taken off.",
    tone: "slow",
    test: ({ grade }) => !noTimes && Boolean(grade.lateness_unknown),
  }];
  const unsettled = task.rows.filter(isUnsettled);
  return concerns.map((concern) => ({ ...concern, rows: unsettled.filter(concern.test) }));
}

/** @param {Row} row */
function isUnsettled({ grade }) {
  return grade.override === undefined;
}

/** @param {Task} task */
function attentionQueue(task) {
  return [...new Set(task.concerns.flatMap((concern) => concern.rows))];
}

/** @param {Task} task */
function attentionCount(task) {
  return attentionQueue(task).filter(isUnsettled).length;
}

/**
 * Goes through the rest of the row's task, then the other tasks, then those who were skipped.
 * @param {Overview} overview
 * @param {Row} row
 */
function nextToAttend({ tasks }, row) {
  const first = tasks.indexOf(row.task);
  const queue = [...tasks.slice(first), ...tasks.slice(0, first)].flatMap(attentionQueue);
  const place = queue.indexOf(row);
  return [...queue.slice(place + 1), ...queue.slice(0, Math.max(0, place))].find(isUnsettled);
}

/**
 * @param {View} view
 * @param {string[]} notices
 */
function attentionSection(view, notices) {
  const count = attentionCount(view.task);
  const title = count ? `${counted(count, "student")} need${count === 1 ? "s" : ""} attention`
    : "Nobody needs attention";
  const concerns = view.task.concerns.map((concern) => {
    const rows = concern.rows.filter(isUnsettled), label = subset(view, concern.label, rows);
    return rows.length > 0 && element(`li.concern.${concern.tone}`,
      element("strong.count", counted(rows.length)),
      element("div", element("h3", label), element("p.hint", concern.advice)),
      someNames(label, rows));
  });
  const { notStarted, noTimes } = classWide(view.rows);
  return section("attention", title, notStarted || noTimes, element("ul.concerns", concerns),
    notices.length > 0 && element("div.notices", element("h3", "From this run"),
      growing(element("ul"), notices, 4, (notice) => element("li", notice))));
}
