"""Make Ctrl-C end the process soon, whatever it is doing.

Python raises KeyboardInterrupt only between its own instructions, so not inside a kernel, and libraries sometimes
swallow it or turn it into another error. Every output survives a kill, so after a short wait we end the process.
"""

import os
import signal
import socket
import sys
import threading
import time
from typing import NoReturn

from homonym.storage.files import discard_unfinished

EXIT_STATUS = 130
_SECONDS_TO_UNWIND = 1.5

pressed = threading.Event()


def watch_for_interrupts() -> None:
    if signal.getsignal(signal.SIGINT) is not signal.default_int_handler:  # a background job ignores it
        return
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    signal.set_wakeup_fd(writer.detach(), warn_on_full_buffer=False)
    signal.signal(signal.SIGINT, _interrupt)
    threading.Thread(target=_end_after_interrupt, args=(reader,), name="interrupts", daemon=True).start()


def _interrupt(number: int, frame: object) -> NoReturn:
    pressed.set()
    sys.unraisablehook = lambda unraisable: None
    raise KeyboardInterrupt


def _end_after_interrupt(signals: socket.socket) -> None:
    while signal.SIGINT not in signals.recv(64):
        pass
    time.sleep(_SECONDS_TO_UNWIND)
    discard_unfinished()
    if os.isatty(2):
        os.write(2, b"\x1b[?25h\n")  # a progress bar hides the cursor
    os._exit(EXIT_STATUS)
