from contract.cases import Model

ARTICLES = "pscl::bioChemists"
MODELS = [
    Model("firth", "MASS::Pima.tr", "type ~ scale(glu) + bmi", "bmi", ". ~ . - bmi"),
    Model("glm_nb", ARTICLES, "art ~ fem + poly(kid5, 2) + ment", "ment", ". ~ fem"),
    # The large scale makes this one a repaired fit.
    Model("polr", "mtcars", "gear ~ I(disp * 1000) + scale(qsec)", "disp", ". ~ scale(qsec)"),
    Model("clm", "mtcars", "gear ~ wt + scale(qsec)", "wt", ". ~ . - wt", {"link": "probit"}),
    Model("multinom", "MASS::birthwt", "race ~ lwt + factor(smoke)", "lwt", ". ~ . - lwt",
          {"reference": 2}),
    Model("zeroinfl", ARTICLES, "art ~ fem + ment | scale(kid5)", "ment", ". ~ fem"),
    Model("hurdle", ARTICLES, "art ~ fem + ment | mar", "ment", ". ~ fem | .", {"dist": "negbin"}),
]  # fmt: skip
