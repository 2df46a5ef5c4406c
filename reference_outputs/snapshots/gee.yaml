version: 1
data: {dataset: "geepack::dietox"}
steps:
  growth: {call: geeglm, formula: Weight ~ Time * Cu, id: Pig, corstr: ar1, time: Time}
  wheeze:
    call: geeglm
    formula: resp ~ age + smoke
    data: {dataset: "geepack::ohio"}
    id: id
    family: binomial
    corstr: exchangeable
  terms: {call: anova, of: growth}
  slopes: {call: emtrends, of: growth, var: Time, specs: Cu}
