"""Pages, plots and tables for papers, made from finished tables. No statistic is computed here."""

from rparity.reporting.runs import run_files

__all__ = ["run_files"]
