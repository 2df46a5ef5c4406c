version: 1
data: {dataset: "survival::veteran"}
steps:
  scores: {call: propensity, formula: trt ~ age + karno, event: 2, estimand: ATO}
  weighted: {call: design, of: scores}
  hazards: {call: svycoxph, formula: "Surv(time, status) ~ trt", design: weighted}
  ratios: {call: drop1, of: hazards, test: LR}
  medians: {call: svyquantile, variables: karno, quantiles: 0.5, design: weighted, by: trt}
  cells: {call: svytable, variables: celltype, design: weighted, by: trt}
  association: {call: svychisq, a: celltype, b: trt, design: weighted}
  replicated:
    call: svrepdesign
    data: {columns: {w: [1, 1, 1], r1: [2, 0, 1], r2: [0, 1, 2], r3: [1, 2, 0]}}
    weights: w
    repweights: [r1, r2, r3]
    type: bootstrap
