"""The columns of a structural equation model's tables that the glossary lacks."""

from rparity.base.glossary import Column

_INDICES = {
    "cfi": ("comparative fit index (CFI)", "CFI", 50),
    "tli": ("Tucker-Lewis index (TLI)", "TLI", 51),
    "rmsea": ("root mean square error of approximation (RMSEA)", "RMSEA", 52),
    "rmsea_low": ("RMSEA's lower 90% confidence limit", "RMSEA, lower 90% limit", 0),
    "rmsea_high": ("RMSEA's upper 90% confidence limit", "RMSEA, upper 90% limit", 0),
}
FORMS = ("", "robust ", "scaled ")

COLUMNS: dict[str, str | Column] = {
    "lhs": "The variable to the left of the operator: a factor, an outcome or a definition",
    "op": "The operator: =~ a loading, ~ a path, ~~ a covariance, ~1 an intercept, | a threshold",
    "rhs": "The variable to the right of the operator: an indicator or a predictor",
    "label": "The label that the model gives the parameter. Those with one label are equal",
    "std_estimate": Column("The estimate where every variable has a variance of 1", "β"),
    "chisq": Column("The model's chi-square, scaled under a robust estimator", "Model χ²"),
    "df_model": Column("The degrees of freedom of the model's chi-square", "Model df"),
    "srmr": Column("The standardized root mean square residual (SRMR)", "SRMR", "", 3, 53),
    "modification_index": "The expected fall in chi-square if the parameter is freed",
    "expected_change": "The expected change in the parameter if it is freed",
    "std_expected_change": Column("That change, standardized", "Standardized change"),
    "n_items": "The number of a factor's observed indicators",
    "n_reversed": "The number of indicators that fall as the factor rises, and so are reversed",
    "alpha": Column("Cronbach's alpha", "α"),
    "omega": Column("McDonald's omega: the factor's share of the variance of the items' sum", "ω"),
    "composite_reliability": "McDonald's omega of the standardized items",
    "ave": Column(
        "The average variance extracted: the factor's mean share of an item's variance", "AVE"
    ),
}
for _form in FORMS:
    for _name, (_meaning, _symbol, _place) in _INDICES.items():
        _column, _heading = _form.replace(" ", "_") + _name, _form.capitalize() + _symbol
        COLUMNS[_column] = Column(f"The {_form}{_meaning}", _heading, "", 3, _place)
        if _name in ("cfi", "rmsea"):
            _change = f"The change in the {_form}{_symbol} from the model before"
            COLUMNS[f"delta_{_column}"] = Column(_change, f"Δ{_symbol}", decimals=3)
