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

/** @param {Overview} overview */
function overridesFile(overview) {
  const lines = overview.tasks.flatMap((task) => task.rows).flatMap((row) => {
    const { score, reason } = overrideOf(row), time = row.saved.handed_in || "";
    const cells = [studentCell(row.student.id), row.task.name, score, time, reason];
    return score || time ? cells.map((cell) => `"${cell.replace(/"/g, "\"\"")}"`).join() : [];
  });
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
