// An adapter in another language: node least_squares.js CASES ANSWERS
// It answers the linear models from their matrices, by modified Gram-Schmidt.
const fs = require("node:fs");
const path = require("node:path");

const dot = (a, b) => a.reduce((sum, value, i) => sum + value * b[i], 0);

function columns(file) {
  const [head, ...lines] = fs.readFileSync(file, "utf8").trim().split("\n");
  const names = head.match(/"[^"]*"|[^,]+/g).map((name) => name.replaceAll('"', ""));
  const rows = lines.map((line) => line.split(",").map(Number));
  return new Map(names.map((name, j) => [name, rows.map((row) => row[j])]));
}

// An aliased predictor gets no estimate, as in R.
function leastSquares(x, y) {
  const kept = [];
  const project = (column) => {
    const shares = kept.map(({ unit }) => {
      const share = dot(unit, column);
      column = column.map((value, i) => value - share * unit[i]);
      return share;
    });
    return { shares, rest: column, length: Math.sqrt(dot(column, column)) };
  };
  for (const [term, column] of x) {
    const { shares, rest, length } = project(column);
    if (length > 1e-7 * Math.sqrt(dot(column, column))) {
      kept.push({ term, shares, length, unit: rest.map((value) => value / length) });
    }
  }
  const { shares } = project(y);
  for (const [j, column] of [...kept.entries()].reverse()) {
    column.estimate = shares[j] / column.length;
    column.shares.forEach((share, i) => (shares[i] -= share * column.estimate));
  }
  return kept.map(({ term, estimate }) => ({ term, estimate }));
}

const [cases, answers] = process.argv.slice(2);
fs.mkdirSync(answers, { recursive: true });
for (const name of fs.readdirSync(cases).filter((name) => name.startsWith("lm-"))) {
  const file = (own) => path.join(cases, name, own);
  const { table, answer } = JSON.parse(fs.readFileSync(file("case.json"), "utf8"));
  if (table.call !== "coefficients" || answer.required.length > 1) continue;
  const outcome = columns(file("outcome.csv"));
  const weighted = (column) => column.map((v, i) => v * Math.sqrt(outcome.get("weights")?.[i] ?? 1));
  const x = [...columns(file("matrix.csv"))].map(([term, column]) => [term, weighted(column)]);
  const y = outcome.get("y").map((value, i) => value - (outcome.get("offset")?.[i] ?? 0));
  fs.writeFileSync(path.join(answers, `${name}.json`), JSON.stringify(leastSquares(x, weighted(y))));
}
