version: 1
data: {dataset: "datasets::airquality"}
steps:
  linear: {call: mediate, treatment: Wind, mediators: [Temp], outcome: Ozone, sims: 200}
  binary:
    call: mediate
    treatment: Wind
    mediators: [Temp]
    outcome: I(Ozone > 50)
    family: binomial
    sims: 20
  moderated:
    call: moderated_mediation
    treatment: Wind
    mediators: [Temp]
    outcome: Ozone
    moderator: Solar.R
    sims: 200
