// Scores and reasons typed into the page. The browser keeps each one until clgrade has read it from
// overrides.csv and written the report again.

/** All local files may share one storage, so the keys name this one. */
const DRAFT_PREFIX = `clgrade ${location.pathname} `;

let storageFailed = false;

/** @param {Row} row */
function draftKey({ task, student }) {
  return DRAFT_PREFIX + JSON.stringify([task.name, student.id]);
}

/**
 * The override that the report was written with. Both parts are empty if there is none.
 * @param {Row} row
 * @returns {Draft}
 */
function inForce({ saved }) {
  if (saved.override_score === undefined) return { score: "", reason: "" };
  const digits = saved.override_score.toLocaleString("en",
    { useGrouping: false, maximumFractionDigits: 20 });
  // clgrade refuses three decimals, which could be thousands.
  return { score: digits.replace(/\.\d{3}$/, "$&0"), reason: saved.override || "" };
}

/**
 * The draft as clgrade would read it.
 * @param {Draft} draft
 * @returns {Draft}
 */
function tidied({ score, reason }) {
  return {
    score: score.trim().replace(",", "."),
    reason: reason.replace(/^[\s\p{Cf}]+|[\s\p{Cf}]+$/gu, ""),
  };
}

/**
 * Why the row's draft cannot go into overrides.csv, or "".
 * @param {Row} row
 */
function draftProblem(row) {
  if (!row.draft) return "";
  const { score, reason } = tidied(row.draft);
  if (!score) return reason && "A reason needs a score.";
  if (score === inForce(row).score) return "";
  if (!/^(\d+(\.\d{0,2})?|\.\d\d?)$/.test(score)) return "Give a score such as 4 or 4.25.";
  return Number(score) > row.task.most_points
    ? `The score may be at most twice the task's ${counted(row.task.points, "point")}.` : "";
}

/**
 * What overrides.csv is to say about the row.
 * @param {Row} row
 */
function overrideOf(row) {
  return row.draft && !draftProblem(row) ? tidied(row.draft) : inForce(row);
}

/**
 * A draft that repeats what is in force is no draft.
 * @param {Row} row
 * @param {Draft} [draft]
 */
function applyDraft(row, draft) {
  row.draft = draft;
  const next = overrideOf(row), now = inForce(row);
  const same = next.reason === now.reason &&
    Object.is(parseFloat(next.score), parseFloat(now.score));
  if (same && !draftProblem(row)) row.draft = undefined;
  row.grade = same || !next.score ? row.saved
    : { ...row.saved, score: rounded(Number(next.score)), override: next.reason };
}

/** @param {() => void} use */
function withStorage(use) {
  try {
    use();
  } catch (error) {
    storageFailed = true;
    window.onbeforeunload = (event) => event.preventDefault();
  }
}

/**
 * @param {Row} row
 * @param {Draft} draft
 */
function saveDraft(row, draft) {
  applyDraft(row, draft);
  withStorage(() => (row.draft ? localStorage.setItem(draftKey(row), JSON.stringify(draft))
    : localStorage.removeItem(draftKey(row))));
}

/** @param {Overview} overview */
function loadDrafts(overview) {
  withStorage(() => {
    const stored = new Map(Object.entries(localStorage)
      .filter(([key]) => key.startsWith(DRAFT_PREFIX)));
    for (const row of overview.tasks.flatMap((task) => task.rows)) {
      const text = stored.size && stored.get(draftKey(row));
      if (text || row.draft) applyDraft(row, text ? JSON.parse(text) : undefined);
      if (text && !row.draft) localStorage.removeItem(draftKey(row));
    }
  });
}
