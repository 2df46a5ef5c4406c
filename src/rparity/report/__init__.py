"""Pages, plots and tables for papers, made from finished tables. No statistic is computed here."""

from rparity.report.runs import run_files

__all__ = ["run_files"]
