"""The `pursuit` command, which Ctrl-C ends quietly at any moment."""

import _thread
import atexit
import gc
import signal
import sys
import threading
from typing import Any


def main(program: str | None = None, *commands: str) -> None:
    """Run the command line.

    program: what usage lines call it, such as "python -m experiments.chase".
    commands: those that it stands for, such as "chase", if it is not the whole of `pursuit`.
    """
    # Libraries turn an interrupt into other errors while they load, and lose one inside their callbacks.
    interrupted = threading.Event()

    def interrupt(*_: Any) -> None:
        interrupted.set()
        raise KeyboardInterrupt

    def interrupt_again(lost: Any) -> None:
        if not interrupted.is_set():
            sys.__unraisablehook__(lost)
        elif lost.exc_type is KeyboardInterrupt:
            threading.Timer(0.05, _thread.interrupt_main).start()

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupt)
        sys.unraisablehook = interrupt_again
    # Imports make a million lasting objects. Searching them for garbage, on the way up and again on the
    # way out, would be a fifth of a short command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        from experiments.cli.app import run

        run(program, commands)
    except BaseException:
        if interrupted.is_set():
            sys.exit(130)
        raise
    finally:
        atexit.register(signal.signal, signal.SIGINT, signal.SIG_DFL)
