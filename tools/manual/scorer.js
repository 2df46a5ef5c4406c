// Sphinx's weights, except that a guide comes before the API reference and the changelog.
var Scorer = {
  score: ([page, , , , score, , kind]) =>
    kind !== "object" && /^(api\/|CHANGELOG)/.test(page) ? score - 12 : score,
  objNameMatch: 11,
  objPartialMatch: 6,
  objPrio: { 0: 15, 1: 5, 2: -5 },
  objPrioDefault: 0,
  title: 15,
  partialTitle: 7,
  term: 5,
  partialTerm: 2,
};
