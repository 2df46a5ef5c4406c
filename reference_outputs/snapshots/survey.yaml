version: 1
data: {dataset: "survey::apistrat"}
steps:
  sample: {call: svydesign, strata: stype, weights: pw, fpc: fpc}
  awarded: {call: subset, of: sample, condition: awards == 'Yes'}
  pupils: {call: svytotal, variables: enroll, design: awarded}
  scores: {call: svyglm, formula: api00 ~ ell + stype, design: sample}
  means: {call: svymean, variables: api00, design: sample, by: stype}
  shares: {call: svyciprop, column: awards, design: sample}
