version: 1
data: {dataset: "datasets::mtcars"}
steps:
  model: {call: lm, formula: mpg ~ wt * hp + factor(cyl)}
  slopes: {call: simple_slopes, of: model, predictor: wt, moderator: hp}
  region: {call: johnson_neyman, of: model, predictor: wt, moderator: hp}
  means: {call: emmeans, of: model, specs: cyl}
  trends: {call: emtrends, of: model, var: wt, specs: hp, at: {hp: [100, 200]}}
