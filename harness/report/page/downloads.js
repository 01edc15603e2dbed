// The files that the page hands out. They come from the page itself, so it can be sent alone.

/**
 * @param {string} name
 * @param {string} text
 */
function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  elementWith("a", { href, download: name }).click();
}

/**
 * clgrade drops one leading "@", and any invisible character at the start of a cell. Such a
 * character keeps a spreadsheet from running an id as a formula.
 * @param {string} id
 */
function studentCell(id) {
  return id.replace(/^@/, "@@").replace(/^(?=[\s"]*[=+\-@＝＋－＠])/, "\u2060");
}

/**
 * What is in force, then rows that wait for their task or student to be graded, then the drafts.
 * Later ones win.
 * @param {Overview} overview
 */
function overrideLines(overview) {
  /** @type {Map<string, OverrideLine>} */
  const lines = new Map();
  /** @type {(student: string, task: string, cells: Partial<OverrideLine>) => void} */
  const set = (student, task, cells) => {
    const key = JSON.stringify([student, task]);
    lines.set(key, { student, task, ...lines.get(key), ...cells });
  };
  const rows = overview.tasks.flatMap((task) => task.rows);
  for (const row of rows) {
    set(row.student.id, row.task.name, { ...inForce(row), "handed in": row.saved.handed_in });
  }
  for (const line of overview.unapplied_overrides || []) {
    if (line.score) set(line.student, line.task, { score: line.score, reason: line.reason });
    if (line["handed in"]) set(line.student, line.task, { "handed in": line["handed in"] });
  }
  for (const row of rows.filter((each) => each.draft && !draftProblem(each))) {
    set(row.student.id, row.task.name, overrideOf(row));
  }
  return [...lines.values()].filter((line) => line.score || line["handed in"]);
}

/** @param {Overview} overview */
function overridesFile(overview) {
  const lines = overrideLines(overview).map((line) =>
    [studentCell(line.student), line.task, line.score, line["handed in"], line.reason]
      .map((cell) => `"${(cell || "").replace(/"/g, "\"\"")}"`).join());
  return ["\ufeffstudent,task,score,handed in,reason", ...lines, ""].join("\r\n");
}

/** @param {Overview} overview */
function overridesButton(overview) {
  const click = () => download("overrides.csv", overridesFile(overview));
  return elementWith("button.plain.download", { type: "button", click }, "overrides.csv");
}

/** @param {Overview} overview */
function downloadButtons(overview) {
  return elementWith("nav", { "aria-label": "Downloads" },
    overview.downloads.map(({ label, name, text }) => elementWith("button.plain.download",
      { title: name, click: () => download(name, readRecord(text)) }, label)),
    overridesButton(overview));
}
