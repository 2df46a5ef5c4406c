# ruff: noqa: E402
# The glossary comes first, because the report reads it.
GLOSSARY: dict[str, str] = {
    "count_low": "The lowest count in the class",
    "count_high": "The highest count in the class",
    "expected": "The number of rows that the model expects in the class",
}

from rparity.analyses.count_frequencies import count_frequencies
from rparity.reporting.page import Report, report
from rparity.reporting.paper.models import ModelTable, model_table
from rparity.reporting.paper.workbook import write_workbook
from rparity.reporting.plots.classifiers import plot_calibration, plot_roc
from rparity.reporting.plots.counts import plot_counts
from rparity.reporting.plots.effects import (
    plot_johnson_neyman,
    plot_sensitivity,
    plot_simple_slopes,
)
from rparity.reporting.plots.estimates import plot_coefficients, plot_importance
from rparity.reporting.plots.lines import plot_quantile_fan, plot_scatter
from rparity.reporting.plots.penalized import plot_cv_curve, plot_paths
from rparity.reporting.plots.residuals import plot_influence, plot_qq, plot_residuals
from rparity.reporting.sentences import apa

__all__ = [
    "ModelTable",
    "Report",
    "apa",
    "count_frequencies",
    "model_table",
    "plot_calibration",
    "plot_coefficients",
    "plot_counts",
    "plot_cv_curve",
    "plot_importance",
    "plot_influence",
    "plot_johnson_neyman",
    "plot_paths",
    "plot_qq",
    "plot_quantile_fan",
    "plot_residuals",
    "plot_roc",
    "plot_scatter",
    "plot_sensitivity",
    "plot_simple_slopes",
    "report",
    "write_workbook",
]
