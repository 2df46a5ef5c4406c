version: 1
data: {dataset: "datasets::stackloss"}
steps:
  huber: {call: rlm, formula: stack.loss ~ .}
  mm: {call: lmrob, formula: stack.loss ~ .}
  quantiles: {call: rq, formula: foodexp ~ income, data: {dataset: "quantreg::engel"}}
  slopes: {call: equal_slopes_test, of: quantiles}
