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

/**
 * Columns that would be empty, or repeat another, are left out.
 * @param {View} view
 * @returns {Column[]}
 */
function columnsFor(view) {
  /** @type {(title: string, key: Column["key"], numeric?: boolean) => Column} */
  const plain = (title, key, numeric) => ({ title, key, cell: key, numeric });
  /** @type {(title: string, speedOf: (grade: Grade) => Speed | undefined) => Column} */
  const rateColumn = (title, speedOf) => ({
    ...plain(title, ({ grade }) => (speedOf(grade) || { rate: null }).rate, true),
    cell: ({ grade }) => {
      const speed = speedOf(grade);
      return speed && speed.rate && rateText(speed.rate, speed.metric);
    },
  });
  /** @type {Column[]} */
  const columns = [{
    title: "Student",
    key: ({ student }) => nameOf(student),
    cell: ({ student }) => [
      elementWith("button.name", { name: student.id }, nameOf(student)),
      nameOf(student) !== student.id && element("span.hint", student.id)],
  },
  { title: "Verdict", key: verdictOrder, cell: ({ grade }) => verdictBadge(grade.verdict) },
  {
    ...plain("Score", ({ grade }) => grade.score, true),
    cell: ({ grade }) => element("b", grade.score === null ? "—" : grade.score),
  },
  plain("All tasks", (row) => (row.student.rows.length > 1 ? totalOf(row.student) : null), true),
  plain("Group", ({ student }) => student.group),
  plain("Submission", ({ student, grade }) =>
    (grade.submission === student.id ? null : grade.submission)),
  rateColumn("GPU estimate", ({ speed }) => (speed && speed.estimated ? speed : undefined)),
  rateColumn(view.rows.some(({ grade }) => grade.measured) ? "Measured" : "Speed", measuredSpeed),
  {
    ...plain("Against plain", ({ grade }) => grade.speed && grade.speed.vs_plain, true),
    cell: ({ grade: { speed } }) => speed && speed.vs_plain &&
      [ratioText(speed.vs_plain), speed.estimated && element("span.hint", " estimated")],
  }, {
    ...plain("Notes", ({ grade }) => notesOn(grade)),
    cell: ({ grade }) => element("p.hint.notes", notesOn(grade)),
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

class ClassTable {
  /** @param {View} view */
  constructor(view) {
    this.view = view;
    this.columns = columnsFor(view);
    this.matching = view.rows;
    this.shownKeys = "";
    /** @type {Map<Row, string> | undefined} */
    this.searchTexts = undefined;
    this.search = inputWith({
      type: "search", name: "search", placeholder: "Find a student, group or mistake",
      "aria-label": "Search",
      // A whole search is one step for Back.
      input: () => go({ ...EVERYONE, search: this.search.value },
        readAddress().search ? "replaceState" : "pushState"),
    });
    this.verdict = /** @type {HTMLSelectElement} */ (elementWith("select",
      { "aria-label": "Verdict", input: () => go({ verdict: this.verdict.value, page: "" }) },
      elementWith("option", { value: "" }, "Every verdict"),
      byVerdict(view.rows).map(([value]) =>
        elementWith("option", { value }, verdictOf(value).label))));
    this.headings = this.columns.map(({ title, numeric }) => {
      const click = () =>
        go({ sort: readAddress().sort === title ? `-${title}` : title, page: "" });
      return element(numeric ? "th.numeric" : "th", elementWith("button", { click }, title));
    });
    this.chip = element("span");
    this.body = element("tbody");
    this.pager = element("div.pager");
    this.node = section("students", "Students", "Choose a row to see the work and set a score",
      element("div.controls", this.verdict, this.chip),
      element("div.scroller",
        element("table", element("thead", element("tr", this.headings)), this.body)),
      this.pager);
  }

  /** @param {Address} address */
  show({ search, verdict, only, sort, page }) {
    const keys = JSON.stringify([search, verdict, only, sort, page]);
    if (keys === this.shownKeys) return;
    this.shownKeys = keys;
    if (this.search.value !== search) this.search.value = search;
    this.verdict.value = verdict;
    fill(this.chip, only && elementWith("button.chip",
      { click: () => go({ only: "", page: "" }), title: "Show everyone" }, only, " ×"));
    const rows = only ? this.view.subsets.get(only) || [] : this.view.rows;
    this.matching = this.sorted(sort,
      this.found(search, rows.filter(({ grade }) => !verdict || grade.verdict === verdict)));
    this.showPage(Number.parseInt(page) || 1);
  }

  /**
   * @param {string} search
   * @param {Row[]} rows
   */
  found(search, rows) {
    const words = wordsOf(search);
    if (!words.length) return rows;
    const texts = this.searchTexts || new Map(this.view.rows.map((row) => [row, searchText(row)]));
    this.searchTexts = texts;
    return rows.filter((row) => words.every((word) => String(texts.get(row)).includes(word)));
  }

  /**
   * @param {string} sort A column's title, after "-" for descending order.
   * @param {Row[]} rows
   */
  sorted(sort, rows) {
    const index = this.columns.findIndex(({ title }) => title === sort.replace(/^-/, ""));
    const descending = sort.startsWith("-");
    this.headings.forEach((heading) => heading.removeAttribute("aria-sort"));
    if (index < 0) return rows;
    this.headings[index].setAttribute("aria-sort", descending ? "descending" : "ascending");
    return sortedBy(rows, this.columns[index], descending ? -1 : 1);
  }

  /** @param {number} wanted Counted from 1. */
  showPage(wanted) {
    const rows = this.matching, size = atMost(PAGE_ROWS), pages = Math.ceil(rows.length / size);
    const page = Math.max(1, Math.min(wanted, pages));
    const first = (page - 1) * size, end = Math.min(rows.length, first + size);
    fill(this.body, rows.slice(first, end).map((row) =>
      elementWith("tr", { click: () => goToReview(row) }, this.columns.map((column) =>
        element(column.numeric ? "td.numeric" : "td", column.cell(row))))));
    /** @type {(label: string, to: number) => Content} */
    const turn = (label, to) => elementWith("button.plain",
      { click: () => go({ page: String(to) }), disabled: to < 1 || to > pages }, label);
    fill(this.pager,
      elementWith("span.hint", { role: "status" }, rows.length
        ? `${counted(first + 1)}–${counted(end)} of ${counted(rows.length)}` : "Nobody matches."),
      pages > 1 && [turn("Previous", page - 1), turn("Next", page + 1)]);
  }
}
