"""Times a whole process, with all that it starts."""
import os
import re
import signal
import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..failure import Failure
from ..machine import cause

POLL_SECONDS = 0.02


@dataclass(frozen=True)
class Usage:
    seconds: float
    memory: int  # each process's peak resident bytes, added up
    finished: bool


def peaks_in_session(session: int) -> dict[int, int]:
    peaks = {}
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
        with suppress(OSError):  # it has just ended
            if os.getsid(pid) == session:
                if peak := re.search(rb"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_bytes()):
                    peaks[pid] = int(peak[1]) * 1024
    return peaks


def measure(name: str, command: list[str], environment: dict[str, str], limit: float) -> Usage:
    """Stops the command after `limit` seconds. getrusage would give only the largest process."""
    peaks: dict[int, int] = {}
    with tempfile.TemporaryFile("w+", errors="replace") as messages:
        started = time.perf_counter()
        process = subprocess.Popen(command, env=environment, start_new_session=True,
                                   stdin=subprocess.DEVNULL, stdout=messages, stderr=messages)
        waiter = threading.Thread(target=process.wait)
        waiter.start()
        try:
            while waiter.is_alive() and time.perf_counter() - started < limit:
                peaks |= peaks_in_session(process.pid)
                waiter.join(POLL_SECONDS)
            usage = Usage(time.perf_counter() - started, sum(peaks.values()), not waiter.is_alive())
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGTERM)
            waiter.join()
        if usage.finished and process.returncode != 0:
            messages.seek(0)
            raise Failure(f"{name} ended with status {process.returncode}: "
                          f"{cause(messages.read())}")
    return usage
