"""Options that several commands share."""

from typing import Annotated

import typer

Force = Annotated[
    bool, typer.Option("--force", help="Replace files that rparity did not write, bar the data.")
]
