"""What the commands share: the exit statuses, and `--force`."""

from typing import Annotated

import typer

MISMATCH = 1
BAD_INPUT = 2
FAILURE = 3

Force = Annotated[
    bool,
    typer.Option(
        "--force", help="Replace files that rparity did not write. Data files are never replaced."
    ),
]
