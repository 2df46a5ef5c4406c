version: 1
data: {dataset: "MASS::housing"}
steps:
  polr: {call: polr, formula: Sat ~ Infl + Cont, weights: Freq}
  clm: {call: clm, formula: Sat ~ Infl + Cont, weights: Freq, link: probit}
  brant: {call: brant, of: polr}
  nominal: {call: nominal_test, of: polr}
  multinom: {call: multinom, formula: Sat ~ Infl + Cont, weights: Freq}
