"""A call and its result as bytes. What cannot be pickled fails that call only."""

import pickle
import traceback
from typing import Any

import cloudpickle

from workup.core.errors import shortage
from workup.engine.backends import WorkerLost

NOT_SENT = WorkerLost("It could not be sent to or from a worker process; jobs=1 needs none.")


def serialize(value: Any) -> bytes:
    try:
        return bytes(cloudpickle.dumps(value))
    except Exception as error:  # A user's object may refuse with any error.
        if shortage(error):
            raise
        return pickle.dumps(NOT_SENT)


def handle_request(message: bytes, *first: Any) -> bytes:
    """In a worker: call the message's function with `first`, then the message's arguments."""
    if isinstance(call := _deserialize(message), WorkerLost):
        return serialize(call)
    function, arguments = call
    try:
        return serialize(function(*first, *arguments))
    except Exception as error:  # noqa: BLE001 - raised again by `read_reply`
        error.add_note(traceback.format_exc())
        return serialize(shortage(error) or error)


def read_reply(reply: bytes) -> Any:
    if isinstance(result := _deserialize(reply), Exception):
        raise result
    return result


def _deserialize(message: bytes) -> Any:
    try:
        return pickle.loads(message)
    except Exception as error:  # Such as a module that only the sender has.
        if shortage(error):
            raise
        return NOT_SENT
