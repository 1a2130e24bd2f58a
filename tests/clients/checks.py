"""What the scripts that drive an SDK share."""

from collections.abc import Callable


def raised(call: Callable[[], object]) -> Exception:
    try:
        result = call()
    except Exception as error:
        return error
    raise AssertionError(f"the SDK took a failure for an answer: {result!r}")
