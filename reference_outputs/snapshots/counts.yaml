version: 1
data: {dataset: "pscl::bioChemists"}
steps:
  poisson: {call: glm, formula: art ~ fem + ment, family: poisson}
  fit: {call: count_fit_test, of: poisson}
  dispersion: {call: dispersion_test, of: poisson}
  negbin: {call: glm_nb, formula: art ~ fem + ment}
  inflated: {call: zeroinfl, formula: art ~ fem + ment | ment}
  hurdle: {call: hurdle, formula: art ~ fem + ment | ment, dist: negbin}
  frequencies: {call: count_frequencies, of: inflated}
  zeros: {call: excess_zeros, of: inflated}
