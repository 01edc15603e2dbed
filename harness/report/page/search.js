// Finds students however their names are typed.

/** Letters that Unicode does not take apart into a plain letter and a mark. */
const PLAIN_LETTERS = new Map(Object.entries(
  { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ð: "d", þ: "th", ı: "i", ς: "σ" }));

/**
 * Without letter case, accents and apostrophes.
 * @param {string} text
 */
function folded(text) {
  return text.replace(/['`´‘’ʹʻʼ′]/g, "").normalize("NFKD").toLowerCase()
    .replace(/[\p{M}\p{Cf}]/gu, "").replace(/[\p{Pd},]/gu, (sign) => (sign === "," ? " " : "-"))
    .replace(/[^ -~]/g, (letter) => PLAIN_LETTERS.get(letter) || letter);
}

/** @param {string} text */
function wordsOf(text) {
  return folded(text).split(/\s+/).filter(Boolean);
}

/** @param {Row} row */
function searchText({ student, grade }) {
  return folded([student.id, student.name, student.group, student.email, student.login,
    grade.submission, verdictOf(grade.verdict).label, notesOn(grade)].join(" "));
}

/**
 * Gives each student a label: the name, with the id if somebody else's name reads the same.
 * @param {Student[]} students
 */
function labelStudents(students) {
  const byName = groupBy(students, (student) => wordsOf(nameOf(student)).sort().join(" "));
  for (const namesakes of byName.values()) {
    for (const student of namesakes) {
      const needsId = namesakes.length > 1 && nameOf(student) !== student.id;
      student.label = needsId ? `${nameOf(student)} (${student.id})` : nameOf(student);
    }
  }
}
