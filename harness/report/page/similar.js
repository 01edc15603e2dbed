// Groups of submissions that are the same apart from names, comments and layout.

/** @param {SimilarGroup} group */
function likenessText(group) {
  return `${group.identical ? "Identical files" : "Differ only in names, comments or layout"}; ` +
    `${counted(group.unusual_tokens)} of ${counted(group.tokens, "token")} are unusual`;
}

/**
 * The first of the group beside one of the others.
 * @param {SimilarGroup} group
 * @param {Row[]} rows
 * @param {number} other
 */
function compareSources(group, rows, other) {
  const choose = /** @type {HTMLSelectElement} */ (elementWith("select", {
    "aria-label": "Compare with",
    input: () => compareSources(group, rows, choose.selectedIndex + 1),
  }, rows.slice(1).map((row, index) =>
    elementWith("option", { selected: index + 1 === other }, nameOf(row.student)))));
  const sides = [rows[0], rows[other]].map((row) =>
    element("div", element("h3", nameOf(row.student)),
      attemptsOf(row).filter((attempt) => attempt.counted).map((attempt) =>
        attempt.files.map((file) => sourceListing(file, new Set())))));
  showDrawer(drawerHeading("Side by side", likenessText(group), rows.length > 2 && choose),
    element("div.sides", sides));
}

/** @param {View} view */
function similarSection(view) {
  const groups = view.task.similar;
  const hint = groups.length
    ? "The starter and answers that much of the class shares are left out"
    : "None, apart from the starter and answers too common to mean anything.";
  return section("similar", "Same code", hint,
    growing(element("ul.groups"), groups, 5, (group) => {
      const rows = group.students.map((index) => view.rows[index]);
      return element("li", someNames(view, "Same code", rows),
        elementWith("button.plain", { click: () => compareSources(group, rows, 1) }, "Compare"),
        element("p.hint", likenessText(group)));
    }));
}
