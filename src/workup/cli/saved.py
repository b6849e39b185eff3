"""The parameters that the commands on a saved model share."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

Model = Annotated[Path, Parameter(help="The model.workup of a run.")]
Sheet = Annotated[str | None, Parameter(help="The sheet of a workbook.")]
Encoding = Annotated[
    str | None, Parameter(help="The encoding of text files, such as cp1252. Default: detected.")
]
Differs = Annotated[
    tuple[str, ...],
    Parameter(
        help="A predictor or follow-up in which these patients really differ from training, though "
        "its unit is the same; repeat it for several."
    ),
]
Trust = Annotated[
    tuple[str, ...],
    Parameter(help="A type of your own estimator that may be loaded; repeat it for several."),
]
