// Sphinx's weights, except that a heading with the whole phrase comes before a page with one of its
// words in a heading, and a guide before the API reference and the changelog.
var Scorer = {
  score: ([page, heading, , , score, , kind]) => {
    if (kind === "object") return score;
    if (/^(api\/|CHANGELOG)/.test(page)) return score - 12;
    const phrase = new URLSearchParams(location.search).get("q").trim().toLowerCase();
    return heading.toLowerCase().includes(phrase) ? score + 10 : score;
  },
  objNameMatch: 11,
  objPartialMatch: 6,
  objPrio: { 0: 15, 1: 5, 2: -5 },
  objPrioDefault: 0,
  title: 15,
  partialTitle: 7,
  term: 5,
  partialTerm: 2,
};
