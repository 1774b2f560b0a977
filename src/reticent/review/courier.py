"""Which process is delivering a hold, and whether it still lives."""

import socket

import psutil


def this_process() -> str:
    process = psutil.Process()
    return f"{process.pid} {process.create_time()} {socket.gethostname()}"


def has_died(courier: str) -> bool:
    """It can be told only on the same machine. A wrong yes is safe: an unknown hold is never sent again."""
    pid, started, host = courier.split(" ", 2)
    if host != socket.gethostname():
        return False
    try:
        process = psutil.Process(int(pid))
        # A pid is reused, and the start time drifts a little when the clock is set.
        return process.status() == psutil.STATUS_ZOMBIE or abs(process.create_time() - float(started)) > 2
    except psutil.Error:
        return True
