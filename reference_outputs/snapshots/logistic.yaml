version: 1
data: {dataset: "MASS::Pima.tr"}
steps:
  model: {call: glm, formula: type ~ glu + bmi, family: binomial}
  odds: {call: coefficients, of: model, exponentiate: true, interval: profile}
  separation: {call: separation, of: model}
  firth: {call: firth, formula: type ~ glu + bmi}
