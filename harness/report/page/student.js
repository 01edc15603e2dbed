// One student: every task, a form for the score, and the attempts at one task.

/** @param {Student} student */
function totalOf({ rows }) {
  const total = rows
    .reduce((sum, { grade: { score } }) => sum + (score === null ? NaN : score), 0);
  return Number.isNaN(total) ? null : rounded(total);
}

/** @param {Student} student */
function totalText(student) {
  const total = totalOf(student), several = student.rows.length > 1;
  if (total === null) return several ? "No total yet" : "No score";
  const points = student.rows.reduce((sum, { task }) => sum + task.points, 0);
  return [several && "Total ", element("b", total), ` / ${rounded(points)}`];
}

/**
 * @param {Row} row
 * @param {boolean} current
 */
function taskLine(row, current) {
  const { task, grade } = row;
  const attempt = attemptsOf(row).find((each) => each.counted);
  const notes = [grade.attempts && counted(grade.attempts, "attempt"),
    attempt && latenessAndPenalty(attempt, grade), grade.override !== undefined && "override"];
  const others = row.group ? row.group.rows.filter((other) => other !== row) : [];
  const click = () => goToReview(row, { among: readAddress().among });
  return elementWith("li", { "aria-current": current },
    elementWith("button.link", { click }, task.name),
    element("span", verdictBadge(grade.verdict)),
    element("span.hint", notes.filter(Boolean).join(" · ")),
    element("b", `${grade.score === null ? "—" : grade.score} / ${task.points}`),
    others.length > 0 && element("div.names", element("span.hint", "Same code as"),
      others.slice(0, 3).map((other) => studentButton(other)),
      others.length > 3 && element("span.hint", `and ${counted(others.length - 3)} more`),
      compareButton(row, others[0])));
}

/**
 * @param {Row} row
 * @param {string} chosen The attempt to show, counted from 1, if not the one that counts.
 */
function attemptsView(row, chosen) {
  const attempts = attemptsOf(row);
  const shown = attempts[Number(chosen) - 1] || attempts.find((each) => each.counted);
  if (!shown) {
    return element("p.summary", row.saved.score === null
      ? "No submission is known to be this student's, but one may be in another row or have been " +
        "missed. Correct the roster or the course file, or give a score."
      : "Nothing was handed in.");
  }
  return [
    attempts.length > 1 && tabs(attempts.map((attempt, index) => ({
      name: `attempt ${index}`,
      label: [attempt.submission ? attempt.submission.id : index + 1,
        attempt.counted && element("b", "counts")],
      current: attempt === shown,
      click: () => go({ attempt: String(index + 1) }),
    }))),
    attemptView(shown, row.grade),
  ];
}

/**
 * @param {Overview} overview
 * @param {Row} row
 * @param {Row[]} among Whom the arrows step through.
 * @param {() => void} changed Hears of each decision.
 */
function studentSheet(overview, row, among, changed) {
  const { student } = row, { attempt } = readAddress();
  const place = among.findIndex((other) => other.student === student);
  /** @type {(label: string, title: string, step: number) => Content} */
  const arrow = (label, title, step) => {
    const other = place >= 0 && among[place + step];
    const click = () => other && go({ student: other.student.id, attempt: "" });
    return elementWith("button.plain",
      { title, "aria-label": title, disabled: !other, click }, label);
  };
  const about = new Set([student.id, student.login, student.group, student.email]);
  about.delete(nameOf(student));
  const total = element("p.final"), tasks = element("ul.tasks"), attempts = element("div.attempts");
  let wasOverridden = false;
  function describe() {
    fill(total, totalText(student));
    fill(tasks, student.rows.map((each) => taskLine(each, each === row)));
    // A long source is too slow to draw at each key stroke.
    const isOverridden = row.grade.override !== undefined;
    if (!attempts.firstChild || isOverridden !== wasOverridden) {
      fill(attempts, attemptsView(row, attempt));
    }
    wasOverridden = isOverridden;
  }
  describe();
  return element("div.sheet",
    drawerHeading(nameOf(student), [...about].filter(Boolean).join(" · "), total,
      arrow("←", "Previous student", -1), arrow("→", "Next student", 1)),
    tasks,
    decisionForm(overview, row, () => {
      describe();
      changed();
    }),
    attempts);
}
