// What is shown follows from the address alone: "#TASK?student=ID&...". So every view can be
// reloaded, sent to a colleague and left with Back.

/** The keys of an address that open something over the page. */
const NOTHING_OPEN = { student: "", review: "", attempt: "", among: "", beside: "" };

/** The keys that choose the table's rows. */
const EVERYONE = { search: "", verdict: "", only: "", page: "" };

/** @returns {Address} */
function readAddress() {
  const keys = new URLSearchParams(`task=${location.hash.slice(1).replace("?", "&")}`);
  return { task: "", sort: "", ...NOTHING_OPEN, ...EVERYONE, ...Object.fromEntries(keys) };
}

/**
 * @param {Partial<Address>} changes An empty value drops its key.
 * @param {"pushState" | "replaceState"} [how]
 */
function go(changes, how = "pushState") {
  const { task, ...rest } = { ...readAddress(), ...changes };
  const query = String(new URLSearchParams(Object.entries(rest).filter(([, value]) => value)));
  const hash = `#${encodeURIComponent(task)}${query && "?"}${query}`;
  if (hash !== location.hash) history[how](null, "", hash);
  window.dispatchEvent(new Event("popstate"));
}

/**
 * Opens a review.
 * @param {Row} row
 * @param {Partial<Address>} [more]
 */
function goToReview(row, more) {
  go({ ...NOTHING_OPEN, student: row.student.id, review: row.task.name, ...more });
}

/**
 * Narrows the table to the rows that View.subsets has under the label.
 * @param {string} label
 */
function goToSubset(label) {
  go({ ...EVERYONE, only: label });
  byId("students").focus({ preventScroll: true });
  byId("students").scrollIntoView();
}
