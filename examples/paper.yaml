# Two Word tables, a figure and sentences for a paper on smoking and low birth weight.
# The data ship with R's MASS package. Word tables need `pip install 'rparity[word]'`.
version: 1
report: {title: Smoking in pregnancy and low birth weight}
data:
  dataset: MASS::birthwt
  levels:
    low: {0: normal, 1: low}
    smoke: {0: Nonsmoker, 1: Smoker}
    race: {1: White, 2: Black, 3: Other}
steps:
  Crude: {call: glm, formula: low ~ smoke, family: binomial, event: low}
  Adjusted: {call: glm, formula: low ~ smoke + lwt + race, family: binomial, event: low}

  Table 1:
    call: table_one
    variables: [lwt, race, low]
    by: smoke
    labels: &labels {low: Birth weight, smoke: Smoking, lwt: Mother's weight (lb), race: Race}
    title: The mothers, by smoking in pregnancy
    formats: [docx]
  Table 2:
    call: model_table
    of: [Crude, Adjusted]
    exponentiate: true
    below: interval
    omit: (Intercept)
    labels: *labels
    title: Odds ratios of low birth weight
    formats: [docx]
  Figure 1:
    call: plot_coefficients
    of: [Crude, Adjusted]
    exponentiate: true
    labels: *labels
    formats: [png, pdf]
  Results: {call: apa, of: Adjusted, labels: *labels}
