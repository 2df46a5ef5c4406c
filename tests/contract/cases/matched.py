from contract.cases import Model

_FORMULA = "case ~ spontaneous + induced + strata(stratum)"
MODELS = [Model("clogit", "datasets::infert", _FORMULA, "induced", ". ~ . - induced")]
