"""A call and its result as bytes. What cannot make the journey costs that call only."""

import pickle
import traceback
from typing import Any

import cloudpickle

from workup.engine.backends import Lost

UNSENT = Lost("It could not be sent to or from a worker process; jobs=1 needs none.")


def packed(value: Any) -> bytes:
    try:
        return bytes(cloudpickle.dumps(value))
    except Exception:  # noqa: BLE001 - a user's object may refuse with any error
        return pickle.dumps(UNSENT)


def answer(message: bytes, *first: Any) -> bytes:
    """In a worker: call a packed function with `first` and its packed arguments."""
    if isinstance(call := _unpacked(message), Lost):
        return packed(call)
    function, arguments = call
    try:
        return packed(function(*first, *arguments))
    except Exception as error:  # noqa: BLE001 - raised again by `result_of`
        error.add_note(traceback.format_exc())
        return packed(error)


def result_of(reply: bytes) -> Any:
    if isinstance(result := _unpacked(reply), Exception):
        raise result
    return result


def _unpacked(message: bytes) -> Any:
    try:
        return pickle.loads(message)
    except Exception:  # noqa: BLE001 - such as a module that only the sender has
        return UNSENT
