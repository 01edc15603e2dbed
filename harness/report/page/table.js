// The class table. It draws one page at a time, whatever the size of the class.

const PAGE_ROWS = 50;
const COLLATOR = new Intl.Collator(undefined, { numeric: true, sensitivity: "base" });

/** @param {Grade} grade */
function notesOn(grade) {
  return [
    grade.override !== undefined && "override",
    latenessText(grade),
    Number(grade.attempts) > 1 && counted(Number(grade.attempts), "attempt"),
    ...Object.keys(grade.mistakes),
  ].filter(Boolean).join(", ");
}

/** @param {Row} row */
function totalOf({ student }) {
  const total = student.grades.reduce((sum, { score }) => sum + (score === null ? NaN : score), 0);
  return Number.isNaN(total) ? null : Number(total.toFixed(2));
}

/**
 * Columns that would be empty, or repeat another, are left out.
 * @param {View} view
 * @returns {Column[]}
 */
function columnsFor(view) {
  /** @type {(title: string, key: Column["key"], numeric?: boolean) => Column} */
  const plain = (title, key, numeric) => ({ title, key, cell: key, numeric });
  /** @type {Column[]} */
  const columns = [{
    title: "Student",
    key: ({ student }) => nameOf(student),
    cell: ({ student }) => [element("button.name", nameOf(student)),
      nameOf(student) !== student.id && element("span.hint", student.id)],
  },
  plain("Group", ({ student }) => student.group),
  plain("Submission", ({ student, grade }) =>
    (grade.submission === student.id ? null : grade.submission)),
  { title: "Verdict", key: verdictOrder, cell: ({ grade }) => verdictBadge(grade.verdict) },
  {
    ...plain("Score", ({ grade }) => grade.score, true),
    cell: ({ grade }) => element("b", grade.score === null ? "—" : grade.score),
  },
  plain("All tasks", (row) => (row.student.grades.length > 1 ? totalOf(row) : null), true),
  {
    ...plain("Speed", ({ grade }) => grade.speed && grade.speed.rate, true),
    cell: ({ grade: { speed } }) => speed && speed.rate && rateText(speed.rate, speed.metric),
  }, {
    ...plain("Against plain", ({ grade }) => grade.speed && grade.speed.vs_plain, true),
    cell: ({ grade: { speed } }) => speed && speed.vs_plain && ratioText(speed.vs_plain),
  }, {
    ...plain("Notes", ({ grade }) => notesOn(grade)),
    cell: ({ grade }) => element("span.hint", notesOn(grade)),
  }];
  return columns.filter((column) => view.rows.some((row) => !isBlank(column.key(row))));
}

/** @param {ReturnType<Column["key"]>} key */
function isBlank(key) {
  return !key && key !== 0;
}

/**
 * Blanks come last in either direction.
 * @param {Row[]} rows
 * @param {Column} column
 * @param {number} direction
 */
function sortedBy(rows, column, direction) {
  return rows.map((row) => ({ row, key: column.key(row) })).sort(({ key: a }, { key: b }) => {
    if (isBlank(a) || isBlank(b)) return Number(isBlank(a)) - Number(isBlank(b));
    if (typeof a === "number" && typeof b === "number") return direction * (a - b);
    return direction * COLLATOR.compare(String(a), String(b));
  }).map(({ row }) => row);
}

/** @param {Row} row */
function searchText({ student, grade }) {
  return [student.id, student.name, student.group, student.email, student.login, grade.submission,
    verdictOf(grade.verdict).label, notesOn(grade)].join(" ").toLowerCase();
}

class ClassTable {
  /** @param {View} view */
  constructor(view) {
    this.view = view;
    this.columns = columnsFor(view);
    this.sorted = view.rows;
    this.order = { column: -1, direction: 1 };
    /** @type {Filter | null} */
    this.filter = null;
    const input = () => this.show(0);
    this.search = /** @type {HTMLInputElement} */ (elementWith("input", {
      type: "search", placeholder: "Search names, groups, mistakes", "aria-label": "Search", input,
    }));
    this.verdict = /** @type {HTMLSelectElement} */ (elementWith("select",
      { "aria-label": "Verdict", input }, elementWith("option", { value: "" }, "Every verdict"),
      byVerdict(view.rows).map(([value]) =>
        elementWith("option", { value }, verdictOf(value).label))));
    this.headings = this.columns.map((column, index) =>
      element(column.numeric ? "th.numeric" : "th",
        elementWith("button", { click: () => this.sort(index) }, column.title)));
    this.chip = element("span");
    this.body = element("tbody");
    this.pager = element("div.pager");
    this.node = section("students", "Students", "Choose a row to see its source and comments",
      element("div.controls", this.search, this.verdict, this.chip),
      element("div.scroller",
        element("table", element("thead", element("tr", this.headings)), this.body)),
      this.pager);
    this.show(0);
  }

  /** @param {number} column */
  sort(column) {
    const direction = this.order.column === column ? -this.order.direction : 1;
    this.order = { column, direction };
    this.sorted = sortedBy(this.view.rows, this.columns[column], direction);
    this.headings.forEach((heading) => heading.removeAttribute("aria-sort"));
    this.headings[column].setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
    this.show(0);
  }

  /** @param {Filter | null} filter */
  narrow(filter) {
    this.filter = filter;
    this.search.value = this.verdict.value = "";
    fill(this.chip, filter && elementWith("button.chip",
      { click: () => this.narrow(null), title: "Show everyone" }, filter.label, " ×"));
    this.show(0);
  }

  matching() {
    const words = this.search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const verdict = this.verdict.value;
    return this.sorted.filter((row) => (!this.filter || this.filter.test(row)) &&
      (!verdict || row.grade.verdict === verdict) &&
      words.every((word) => searchText(row).includes(word)));
  }

  /** @param {number} page */
  show(page) {
    const rows = this.matching();
    const first = page * PAGE_ROWS, end = Math.min(rows.length, first + PAGE_ROWS);
    fill(this.body, rows.slice(first, end).map((row) =>
      elementWith("tr", { click: () => this.view.open(row, rows) }, this.columns.map((column) =>
        element(column.numeric ? "td.numeric" : "td", column.cell(row))))));
    /** @type {(label: string, to: number, disabled: boolean) => Content} */
    const turn = (label, to, disabled) =>
      elementWith("button.plain", { click: () => this.show(to), disabled }, label);
    fill(this.pager,
      element("span.hint", rows.length
        ? `${counted(first + 1)}–${counted(end)} of ${counted(rows.length)}` : "Nobody matches."),
      rows.length > PAGE_ROWS &&
        [turn("Previous", page - 1, page === 0), turn("Next", page + 1, end === rows.length)]);
  }
}
