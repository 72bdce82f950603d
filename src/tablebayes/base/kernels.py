"""Hot loops, compiled by Numba on first use and kept on disk."""

import logging
import re
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")

log = logging.getLogger("tablebayes")
_one_at_a_time = threading.Lock()


def kernel(signature: str) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Compile a function for one signature, in which `const` marks an array that is only read.

    With one signature a new memory layout never costs a second compilation. Kernels release the GIL,
    and never use fastmath, since NaN means missing.
    """

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        @cache
        def compiled() -> Any:
            with _one_at_a_time:  # or each thread that asks at once would compile it
                return _compile(function, signature)

        @wraps(function)
        def call(*args: P.args, **kwargs: P.kwargs) -> R:
            result: R = compiled()(*args, **kwargs)
            return result

        return call

    return decorate


@cache
def _compile(function: Callable[..., Any], signature: str) -> Any:
    import numba  # slow to import, and commands such as `show` never need it
    from numba.core import event

    class Announcer(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            _announce()

        def on_end(self, _: object) -> None:
            pass

    signature = re.sub(r"const (\w+\[.*?\])", r"\1.copy(readonly=True)", signature)
    options = {"nogil": True, "error_model": "numpy"}
    with event.install_listener("numba:compile", Announcer()):
        try:
            return numba.njit(signature, cache=True, **options)(function)
        except Exception:  # a damaged cache fails in many ways; a fault in the function itself is raised again below
            with suppress(RuntimeError, OSError):  # no folder can hold the cache, not even the user's own
                numba.njit(cache=True)(function).recompile()  # with nothing compiled yet, this only empties the cache
                return numba.njit(signature, cache=True, **options)(function)
            return numba.njit(signature, **options)(function)


@cache
def _announce() -> None:
    log.info("Compiling for this machine. It takes a few seconds, and only the first time.")
