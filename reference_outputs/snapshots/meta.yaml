version: 1
data: {dataset: "metadat::dat.bcg"}
steps:
  effects: {call: escalc, measure: RR, ai: tpos, bi: tneg, ci: cpos, di: cneg}
  pooled: {call: rma, formula: yi ~ 1, variance: vi, data: effects}
  spread: {call: heterogeneity, of: pooled}
  allocation: {call: subgroups, of: pooled, by: alloc}
  latitude: {call: rma, formula: yi ~ ablat, variance: vi, test: knha, data: effects}
  schools:
    call: rma
    formula: yi ~ 1 + (1 | district / school)
    data: {dataset: "metadat::dat.konstantopoulos2011"}
    variance: vi
    test: t
