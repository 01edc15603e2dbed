// A source file with its comments in place.

const SYNTAX = new RegExp([
  /(\/\/.*|\/\*[^]*?(?:\*\/|(?![^])))/,
  /("(?:[^"\\\n]|\\.)*"?|\b\d[\w.]*)/,
  /(#[ \t]*\w+|\b(?:__)?(?:kernel|global|local|constant|private)\b)/,
  /\b(break|case|const|continue|do|else|for|if|inline|return|struct|switch|typedef|while)\b/,
  /\b((?:u?(?:char|short|int|long)|half|float|double)\d*|bool|size_t|unsigned|void)\b/,
].map((part) => part.source).join("|"), "g");
const SYNTAX_CLASSES = ["", "comment", "literal", "keyword", "keyword", "type"];

/**
 * The coloured pieces of each line. Lines end where a compiler ends them.
 * @param {string} text
 */
function colouredLines(text) {
  const clean = text.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n").replace(/\n$/, "");
  /** @type {Content[][]} */
  const lines = [[]];
  clean.split(SYNTAX).forEach((piece, index) => {
    const name = SYNTAX_CLASSES[index % SYNTAX_CLASSES.length];
    (piece || "").split("\n").forEach((part, later) => {
      if (later) lines.push([]);
      if (part) lines[lines.length - 1].push(name ? element(`span.${name}`, part) : part);
    });
  });
  return lines;
}

/** @param {Remark} remark */
function toneOfRemark({ severity }) {
  return severity === "error" ? "bad" : severity === "warning" ? "slow" : "none";
}

/** @param {Fix} fix */
function fixBox(fix) {
  /** @type {Record<string, string>} */
  const changes = { "+": ".changed.good", "-": ".changed.bad" };
  let line = fix.first_line;
  return element("div.fix",
    element("h4", `A fix that earns ${rounded(fix.score)}/${rounded(fix.max_score)} · ${fix.path}`),
    fix.diff.split("\n").map((text) => elementWith(`div.line${changes[text[0]] || ""}`,
      { "data-line": text[0] === "+" ? " " : line++ }, element("span", text))));
}

/**
 * @param {Remark} remark
 * @param {boolean} withPlace
 */
function remarkBox(remark, withPlace) {
  const place = withPlace && [remark.path, remark.line].filter(Boolean).join(":");
  return element(`div.remark.${toneOfRemark(remark)}`,
    element("h4", [remark.severity, remark.rule, place].filter(Boolean).join(" · ")),
    element("p", prose(remark.message)),
    remark.detail && element("pre", remark.detail),
    remark.fix && fixBox(remark.fix));
}

/**
 * Takes out of the set the remarks that it finds a line for.
 * @param {SourceFile} file
 * @param {Set<Remark>} unplaced
 * @param {LineCost[]} [costs]
 */
function sourceListing(file, unplaced, costs = []) {
  const MOST_LINES = 5000;
  const byLine = groupBy([...unplaced].filter(({ path }) => path === file.path), (r) => r.line);
  const lines = colouredLines(readRecord(file.text));
  const costsByLine = groupBy(costs.filter(({ path }) => path === file.path), (cost) => cost.line);
  return element("div.source", element("h3", file.path,
    costsByLine.size > 0 && element("span.cost", "Share of the estimated time")),
    lines.slice(0, MOST_LINES).map((pieces, index) => {
      const remarks = byLine.get(index + 1) || [];
      remarks.forEach((remark) => unplaced.delete(remark));
      const selector = remarks.length ? `div.line.marked.${toneOfRemark(remarks[0])}` : "div.line";
      const share = (costsByLine.get(index + 1) || []).reduce((sum, cost) => sum + cost.share, 0);
      return [elementWith(selector, { "data-line": index + 1 }, element("span", pieces),
        share > 0 && element("b.cost", `${Math.round(100 * share)}%`)),
        remarks.map((remark) => remarkBox(remark, false))];
    }),
    (file.cut || lines.length > MOST_LINES) && element("p.hint", "The rest is too long to show."));
}
