"""From one table of patients to an honest model comparison, a report and a saved model."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from workup.api.assess import assess as assess
    from workup.api.check import check as check
    from workup.api.corrupt import corrupt as corrupt
    from workup.api.predictor import Predictor as Predictor
    from workup.api.predictor import load as load
    from workup.api.reproduce import reproduce as reproduce
    from workup.api.result import Result as Result
    from workup.api.run import run as run
    from workup.api.synthesize import synthesize as synthesize
    from workup.api.validate import validate as validate
    from workup.core.errors import WorkupError as WorkupError

__version__ = "0.2.0"

# Imported on first use, so that the command starts without the numeric libraries.
_HOMES = {
    "Predictor": "api.predictor",
    "Result": "api.result",
    "WorkupError": "core.errors",
    "assess": "api.assess",
    "check": "api.check",
    "corrupt": "api.corrupt",
    "load": "api.predictor",
    "reproduce": "api.reproduce",
    "run": "api.run",
    "synthesize": "api.synthesize",
    "validate": "api.validate",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'workup' has no attribute {name!r}")
    return getattr(import_module(f"workup.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
