"""Pages, plots and tables for papers, made from finished tables. No statistic is computed here."""
