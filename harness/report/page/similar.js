// Groups of submissions that are the same apart from names, comments and layout.

/** @param {SimilarGroup} group */
function likenessText(group) {
  return `${group.identical ? "Identical files" : "Differ only in names, comments or layout"}; ` +
    `${counted(group.unusual_tokens)} of ${counted(group.tokens, "token")} are unusual`;
}

/**
 * @param {Row} row
 * @param {Row} other
 */
function compareButton(row, other) {
  return elementWith("button.plain", {
    name: `compare ${row.task.name} ${row.student.id}`,
    click: () => goToReview(row, { beside: other.student.id }),
  }, "Compare");
}

/**
 * Any two of a group.
 * @param {SimilarGroup} group
 * @param {Row[]} pair
 */
function comparisonSheet(group, pair) {
  const sides = pair.map((row, side) => {
    function input() {
      const chosen = group.rows[choose.selectedIndex];
      // Choosing the student of the other side swaps the two.
      const [left, right] = pair.map((each, i) =>
        (i === side ? chosen : each === chosen ? row : each).student.id);
      go({ student: left, beside: right });
    }
    const name = side ? "Second student" : "First student";
    const choose = /** @type {HTMLSelectElement} */ (elementWith("select",
      { name, "aria-label": name, input }, group.rows.map((each) =>
        elementWith("option", { selected: each === row }, each.student.label))));
    return element("div",
      element("div.side", choose,
        elementWith("button.link", { click: () => goToReview(row) }, "Review")),
      attemptsOf(row).filter((attempt) => attempt.counted).map((attempt) =>
        attempt.files.map((file) => sourceListing(file, new Set()))));
  });
  return element("div.sheet",
    drawerHeading("Side by side", `${pair[0].task.name} · ${likenessText(group)}`),
    element("div.sides", sides));
}

/** @param {View} view */
function similarSection(view) {
  const groups = view.task.similar;
  const hint = groups.length
    ? "The starter and answers that much of the class shares are left out"
    : "None, apart from the starter and answers too common to mean anything.";
  const labelled = groups.map((group) =>
    ({ group, label: subset(view, `Same code as ${group.rows[0].student.label}`, group.rows) }));
  return section("similar", "Same code", hint,
    growing(element("ul.groups"), labelled, 5, ({ group, label }) =>
      element("li", someNames(label, group.rows), compareButton(group.rows[0], group.rows[1]),
        element("p.hint", likenessText(group)))));
}
