// Puts the page together, one task at a time.

/**
 * @param {Overview} overview
 * @param {number} task
 * @returns {Row[]}
 */
function rowsOf(overview, task) {
  return overview.students.map((student) => ({ student, grade: student.grades[task] }));
}

/**
 * @param {Overview} overview
 * @param {View} view
 */
function masthead(overview, view) {
  const handedIn = view.rows.filter(({ grade }) =>
    grade.attempts && grade.verdict !== "not_submitted").length;
  const choices = overview.tasks.map((task, index) => {
    const count = attentionCount(task, rowsOf(overview, index));
    return {
      label: [task.name, count > 0 &&
        elementWith("b", { title: "Students who need attention" }, counted(count))],
      current: task === view.task,
      click: () => { location.hash = encodeURIComponent(task.name); },
    };
  });
  return element("header.masthead",
    element("div.title",
      element("div", element("h1", overview.title || "Class report"),
        element("p.hint", `${view.task.name} · ${counted(view.rows.length, "student")} · ` +
          `${counted(handedIn)} handed in`)),
      element("nav", [["", "Gradebook"], ["-canvas", "Canvas"], ["-moodle", "Moodle"]].map(
        ([kind, label]) => elementWith("a.plain", { href: `../gradebook${kind}.csv` }, label)))),
    choices.length > 1 && tabs(choices),
    verdictBar(view));
}

/** @param {Overview} overview */
function showTask(overview) {
  const named = overview.tasks.findIndex(
    (task) => `#${encodeURIComponent(task.name)}` === location.hash);
  const index = Math.max(0, named);
  const task = overview.tasks[index];
  /** @type {View} */
  const view = {
    task,
    rows: rowsOf(overview, index),
    open: (row, among) => openStudent(task, row, among || view.rows),
    filter: (label, rows) => {
      const chosen = new Set(rows);
      table.narrow({ label, test: (row) => chosen.has(row) });
      table.node.scrollIntoView();
    },
  };
  const table = new ClassTable(view);
  fill(byId("page"), masthead(overview, view),
    element("main",
      attentionSection(view, overview.notices),
      element("div.pair", scoresSection(view), speedSection(view)),
      element("div.pair", element("div.column", mistakesSection(view), similarSection(view)),
        leaderboardSection(view)),
      table.node),
    element("footer.hint",
      `clgrade ${overview.version}. This page holds every student's code and grade.`));
}

document.addEventListener("DOMContentLoaded", () => {
  /** @type {Overview} */
  const overview = JSON.parse(String(byId("overview").textContent));
  if (overview.title) document.title = printable(overview.title);
  byId("drawer").addEventListener("click", (event) => {
    if (event.target === event.currentTarget) closeDrawer();
  });
  if (!overview.tasks.length || !overview.students.length) {
    fill(byId("page"), section("attention", "No submissions were found", null,
      overview.notices.map((notice) => element("p", notice))));
    return;
  }
  window.addEventListener("hashchange", () => showTask(overview));
  showTask(overview);
});
