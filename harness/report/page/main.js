// Shows what the address asks for: one task's page, and perhaps a student over it.

/** Reads the overview, and gives each student and task their rows. */
function readOverview() {
  /** @type {Overview} */
  const overview = JSON.parse(String(byId("overview").textContent));
  overview.tasks.forEach((task, index) => {
    task.rows = overview.students.map((student) =>
      ({ student, task, saved: student.grades[index], grade: student.grades[index] }));
    for (const group of task.similar) {
      group.rows = group.students.map((place) => task.rows[place]);
      for (const row of group.rows) row.group = group;
    }
    task.concerns = concernsOf(task);
  });
  overview.students.forEach((student, place) => {
    student.rows = overview.tasks.map((task) => task.rows[place]);
  });
  labelStudents(overview.students);
  return overview;
}

/**
 * @param {Overview} overview
 * @param {View} view
 * @param {HTMLElement} search
 */
function masthead(overview, view, search) {
  const handedIn = view.rows.filter(({ grade }) =>
    grade.attempts && grade.verdict !== "not_submitted").length;
  const choices = overview.tasks.map((task) => {
    const count = attentionCount(task);
    return {
      name: task.name,
      label: [task.name, count > 0 &&
        elementWith("b", { title: "Students who need attention" }, counted(count))],
      current: task === view.task,
      click: () => go({ ...EVERYONE, task: task.name, search: readAddress().search }),
    };
  });
  return element("header.masthead",
    element("div.title",
      element("div", element("h1", overview.title || "Class report"),
        element("p.hint", `${view.task.name} · ${counted(view.rows.length, "student")} · ` +
          `${counted(handedIn)} handed in`)),
      element("div.tools", search, downloadButtons(overview))),
    choices.length > 1 && tabs(choices),
    verdictBar(view));
}

/**
 * @param {Overview} overview
 * @param {Task} task
 */
function drawPage(overview, task) {
  /** @type {View} */
  const view = { task, rows: task.rows, subsets: new Map() };
  const table = new ClassTable(view);
  const summary = element("div.column",
    decisionsSection(overview),
    attentionSection(view, overview.notices),
    element("div.pair", scoresSection(view), speedSection(view)),
    element("div.pair",
      element("div.column", mistakesSection(view, overview.rule_titles), similarSection(view)),
      leaderboardSection(view)));
  fill(byId("page"), masthead(overview, view, table.search), element("main", summary, table.node),
    element("footer.hint",
      `clgrade ${overview.version}. This page holds every student's code and grade.`));
  return { view, table, summary };
}

class ReportPage {
  /** @param {Overview} overview */
  constructor(overview) {
    this.overview = overview;
    this.drawn = drawPage(overview, this.taskNamed(readAddress().task) || overview.tasks[0]);
    this.isStale = false;
  }

  /** @param {string} name */
  taskNamed(name) {
    return this.overview.tasks.find((task) => task.name === name);
  }

  show() {
    const address = readAddress();
    const task = this.taskNamed(address.task) || this.overview.tasks[0];
    if (!address.student) drawer().close();
    keepingFocus(() => {
      // Decisions reach the page when the review closes, so the arrows keep to the same students.
      if (task !== this.drawn.view.task || (this.isStale && !address.student)) {
        this.drawn = drawPage(this.overview, task);
        this.isStale = false;
      }
      this.drawn.summary.hidden = Boolean(address.search);
      this.drawn.table.show(address);
    });
    if (address.student) showDrawer(this.sheetFor(address));
  }

  redraw() {
    this.isStale = true;
    this.show();
  }

  /** @param {Address} address */
  sheetFor({ student, review, beside, among }) {
    const { view, table } = this.drawn;
    const task = review ? this.taskNamed(review) : view.task;
    const [row, other] = [student, beside].map((id) =>
      task && task.rows.find((each) => each.student.id === id));
    if (!row) {
      return element("div.sheet",
        drawerHeading("Not in this report", `${student} · ${review || view.task.name}`));
    }
    if (other && row.group && row.group === other.group) {
      return comparisonSheet(row.group, [row, other]);
    }
    return studentSheet(this.overview, row, view.subsets.get(among) || table.matching,
      () => { this.isStale = true; });
  }
}

document.addEventListener("DOMContentLoaded", () => {
  const overview = readOverview();
  if (overview.title) document.title = printable(overview.title);
  if (!overview.tasks.length || !overview.students.length) {
    fill(byId("page"), section("attention", "No submissions were found", null,
      overview.notices.map((notice) => element("p", notice))));
    return;
  }
  loadDrafts(overview);
  const page = new ReportPage(overview);
  page.show();
  listenToDrawer();
  ignoreStrayClicks();
  window.addEventListener("popstate", () => page.show());
  // Another tab with this report has made a decision.
  window.addEventListener("storage", () => {
    loadDrafts(overview);
    page.redraw();
  });
  for (const name of ["beforeprint", "afterprint"]) {
    window.addEventListener(name, () => {
      if (drawer().open) return;
      medium.isPaper = name === "beforeprint";
      page.redraw();
    });
  }
});
