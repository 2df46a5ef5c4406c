# Reaction times over a week of short sleep (Belenky and others, 2003). Day 2 is the baseline.
version: 1
report: {title: Reaction times without sleep}
data: {dataset: "lme4::sleepstudy", keep: Days >= 2}
steps:
  Own slopes: {call: lmer, formula: Reaction ~ Days + (Days | Subject)}
  Limits: {call: variance_components, of: Own slopes, interval: bootstrap, boot_n: 99}
  Random terms: {call: random_term_tests, of: Own slopes}
  One slope: {call: lmer, formula: Reaction ~ Days + (1 | Subject)}
