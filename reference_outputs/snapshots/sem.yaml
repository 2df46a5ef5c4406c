version: 1
data: {dataset: "lavaan::HolzingerSwineford1939"}
steps:
  abilities: {call: cfa, model: visual =~ x1 + x2 + x3; textual =~ x4 + x5 + x6, estimator: MLR}
  paths: {call: sem, model: x5 ~ a*x1; x4 ~ b*x5 + x1 + school; x5 ~ school; ab := a*b}
  curve:
    call: growth
    model: i =~ 1*t1 + 1*t2 + 1*t3 + 1*t4; s =~ 0*t1 + 1*t2 + 2*t3 + 3*t4
    data: {dataset: "lavaan::Demo.growth"}
