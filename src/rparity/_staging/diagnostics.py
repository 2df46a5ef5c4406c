from rparity.analyses.assumptions import bptest, dwtest, resettest, shapiro_test
from rparity.analyses.collinearity import vif
from rparity.analyses.correlation import correlations, partial_correlations
from rparity.analyses.effect_sizes import effect_sizes, sums_of_squares
from rparity.analyses.influence import Influence, influence, outlier_test
from rparity.analyses.lowess import Lowess, lowess
from rparity.analyses.subsets import Subsets, all_subsets

__all__ = [
    "Influence",
    "Lowess",
    "Subsets",
    "all_subsets",
    "bptest",
    "correlations",
    "dwtest",
    "effect_sizes",
    "influence",
    "lowess",
    "outlier_test",
    "partial_correlations",
    "resettest",
    "shapiro_test",
    "sums_of_squares",
    "vif",
]

GLOSSARY = {
    # Correlation and fit
    "variable": "The column that the row is about, or the first of a pair",
    "other": "The second column of a pair",
    "zero_order": "Pearson's correlation, with nothing held constant",
    "partial": "The correlation once the other variables are removed from both",
    "semipartial": "The correlation once the other variables are removed from the predictor only",
    "unique_r_squared": "The squared semipartial correlation: what R-squared loses without it",
    "predictor": "The predictor's value",
    "r_squared_gap": "R-squared less its adjusted form",
    "f_squared": "Cohen's f squared: the sum of squares explained over the residual one",
    "eta_squared": "The term's sum of squares over the total",
    "partial_eta_squared": "The term's sum of squares over itself plus the residual one",
    # Diagnostics
    "vif": "The variance inflation factor; for several coefficients, the generalized one",
    "tolerance": "1 over the VIF",
    "vif_per_df": "The VIF to the power 1 / df, which is comparable across terms",
    "se_inflation": "The factor by which standard errors grow: the VIF to the power 1 / (2 df)",
    "collinearity": "Low, moderate (from 5), high (from 10) or not assessable",
    "alternative": "The alternative hypothesis",
    "ordered_by": "What put the rows in the order that was tested",
    "row": "A row's position in the data, from 1 as in R",
    "leverage": "The row's diagonal element of the hat matrix",
    "std_residual": "The internally studentized residual, R's rstandard",
    "student_residual": "The externally studentized residual, R's rstudent",
    "cooks_distance": "Cook's distance: how far all fitted values move without the row",
    "dffits": "How far the row's own fitted value moves without it, in standard errors",
    "high_leverage": "Whether the leverage is beyond its cut-off",
    "large_residual": "Whether the internally studentized residual is beyond its cut-off",
    "influential": "Whether Cook's distance or DFFITS is beyond its cut-off, or the leverage is 1",
    "measure": "The quantity that the row is about",
    "rule": "How the threshold or cut-off was chosen",
    "cutoff": "The absolute value beyond which a row is marked",
    "largest": "The largest absolute value",
    "smooth": "The LOWESS curve of the residuals at the row's linear predictor",
    "normal_quantile": "The normal quantile at the rank of the row's studentized residual",
    "quartile_line": "The height there of the Q-Q plot's line through the quartiles",
    "p_bonferroni": "The p-value times the number of tests, at most 1",
    "outlier": "Whether the Bonferroni test rejects the row",
    "extrapolated": "Whether a numeric predictor lies outside its range in the fit's rows",
    # Model comparison
    "n_terms": "The candidate's terms, besides those that all keep",
    "delta_aicc": "AICc less the smallest of all candidates",
    "weight": "The Akaike weight: the candidate's share of the evidence",
    "cumulative_weight": "The summed weight of this candidate and the better ones",
    "evidence_ratio": "The best candidate's weight over this one's",
    "in_confidence_set": "Whether it is among the fewest candidates whose weights reach the level",
    "auc": "The area under the ROC curve",
    "auc_p_value": "DeLong's p-value against the best candidate, which itself has none",
    "importance": "The summed weight of the candidates with the term",
    "prior_share": "The share of candidates with the term: its importance under equal weights",
    "n_models": "The candidates with the term",
    "n_positive": "Those in which all its coefficients are positive",
    "n_negative": "Those in which all its coefficients are negative",
    "n_mixed": "The rest, in which its coefficients differ in sign",
}
