version: 1
data: {dataset: "datasets::Seatbelts"}
steps:
  law:
    call: arima
    formula: log(drivers) ~ PetrolPrice + law
    order: [1, 0, 0]
    seasonal: [0, 1, 1]
    period: 12
  in_other_units: {call: arima, formula: log(drivers) ~ kms + law, order: [1, 0, 0]}
  chosen: {call: arima, formula: WWWusage ~ 1, data: {dataset: "datasets::WWWusage"}}
  ahead: {call: forecast, of: law, newdata: {columns: {law: [1, 1], PetrolPrice: [0.11, 0.12]}}}
  terms: {call: anova, of: law}
  unit_root: {call: adf_test, variable: log(drivers), seasonal_lag: 12}
  stationarity: {call: kpss_test, variable: log(drivers), trend: linear}
