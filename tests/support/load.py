"""A loaded machine, as a fit feels it."""

import contextlib
import threading
import time

import psutil


@contextlib.contextmanager
def starved_children():
    """Pause our own children for most of the time. Unlike busy neighbours, that always bites."""
    done = threading.Event()

    def starve():
        while not done.wait(0.02):
            children = psutil.Process().children(recursive=True)
            for action, seconds in ((psutil.Process.suspend, 0.06), (psutil.Process.resume, 0)):
                for child in children:
                    with contextlib.suppress(psutil.NoSuchProcess):
                        action(child)
                time.sleep(seconds)

    thread = threading.Thread(target=starve)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
