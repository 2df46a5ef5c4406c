version: 1
data: {dataset: "datasets::swiss"}
steps:
  splits: {call: multi_split, formula: Fertility ~ ., splits: 5, nfolds: 3}
