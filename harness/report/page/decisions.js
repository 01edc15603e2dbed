// The form that sets a score, and the list of what was set.

/** @param {Row} row */
function decisionText(row) {
  const problem = draftProblem(row), { score, reason } = overrideOf(row);
  if (problem) return `${problem} Until then, overrides.csv leaves this change out.`;
  const because = reason && ` (${reason})`;
  if (!row.draft) return score && `Your override is in force: ${score}${because}.`;
  if (!score) return "The override goes when clgrade reads the new overrides.csv.";
  const before = row.saved.score === null ? "no score" : row.saved.score;
  return `${score} in place of ${before}${because}.`;
}

function storageWarning() {
  return storageFailed && element("p.problem",
    "This browser will not keep what you type. Download overrides.csv before you leave the page.");
}

/**
 * Every key stroke is kept, so there is nothing to confirm.
 * @param {Overview} overview
 * @param {Row} row
 * @param {() => void} changed
 */
function decisionForm(overview, row, changed) {
  const input = () => decide({ score: score.value, reason: reason.value });
  const score = inputWith({ id: "score", inputmode: "decimal", input });
  const reason = inputWith({ id: "reason", input });
  const status = elementWith("div.status", { role: "status" });
  const next = element("button.plain.primary");

  /** @type {(label: string, draft: Draft) => Content} */
  const reset = (label, draft) => elementWith("button.link", {
    type: "button",
    click: () => {
      decide(draft);
      ({ score: score.value, reason: reason.value } = draft);
      score.focus();
    },
  }, label);
  function describe() {
    const isLast = !nextToAttend(overview, row);
    fill(next, isLast ? "Done: nobody else needs attention" : "Next who needs attention");
    fill(status, element(draftProblem(row) ? "span.problem" : "span", decisionText(row)),
      row.draft ? reset("Undo", inForce(row))
        : inForce(row).score && reset("Remove", { score: "", reason: "" }),
      storageWarning());
  }
  /** @param {Draft} draft */
  function decide(draft) {
    saveDraft(row, draft);
    describe();
    changed();
  }
  /** @param {Event} event */
  function submit(event) {
    event.preventDefault();
    if (!draftProblem(row)) {
      const other = nextToAttend(overview, row);
      if (!other) return go(NOTHING_OPEN);
      goToReview(other);
    }
    byId("score").focus();
  }

  ({ score: score.value, reason: reason.value } = row.draft || inForce(row));
  describe();
  return elementWith("form", { id: "decision", tabindex: -1, submit },
    element("label", `Score, of ${row.task.points}`, score),
    element("label.wide", `Reason, for ${row.task.name}`, reason),
    next, overridesButton(overview), status);
}

/** @param {Overview} overview */
function decisionsSection(overview) {
  const rows = overview.tasks.flatMap((task) => task.rows.filter((row) => row.draft));
  return rows.length > 0 && section("decisions",
    `${counted(rows.length, "decision")} not yet in the gradebooks`,
    "Download overrides.csv and run clgrade batch again. It also has the overrides in force, so " +
      "it replaces your overrides file. If you have none, save it in the results folder. If you " +
      "have edited that file since this report was written, run clgrade batch and reload first.",
    storageWarning(),
    growing(element("ul.drafts"), rows, 5, (row) => element("li", studentButton(row),
      element("span.hint", row.task.name),
      element(draftProblem(row) ? "span.problem" : "span", decisionText(row)))),
    element("p", overridesButton(overview)));
}
