# The development environment. It holds no R: rparity installs its own.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip
  - hatchling
  - editables
  # Dependencies, as in pyproject.toml
  - chardet>=7.4.3
  - filelock>=3.13.1
  - jinja2>=3.1.2
  - lazy-loader>=0.4
  - matplotlib-base>=3.8
  - narwhals>=2.0.1
  - numpy>=1.26
  - openpyxl>=3.1.2
  - pandas>=2.2
  - platformdirs>=4
  - py-rattler>=0.26,<0.27
  - pyarrow>=15
  - python-calamine>=0.6.1
  - pyyaml>=6.0.3
  - requests>=2.33.1
  - typer>=0.19.1
  # Extras
  - distributed>=2024.8.1
  - python-docx>=1.1
  - scikit-learn>=1.6
  # Tests, benchmarks and checks
  - hypothesis
  - mypy=1.20
  - pandas-stubs
  - polars
  - psutil
  - pytest
  - pytest-xdist
  - ruff=0.16
  - statsmodels
  - types-pyyaml
  - xlsxwriter
  - xlwt
  # The documentation site
  - furo
  - myst-parser
  - sphinx=8.2
  - sphinx-copybutton
