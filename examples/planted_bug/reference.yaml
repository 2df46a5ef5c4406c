version: 1
data: {path: exams.csv}
steps:
  model: {call: glm, formula: passed ~ hours + class, family: binomial}
