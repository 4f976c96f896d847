"""For tests that watch, stop or harm a run while it goes."""

import contextlib
import os
import signal
import subprocess
import time
from pathlib import Path

import h5py

from support import command, environment


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.005)
    return outcome


def session_members(leader):
    """The CPU seconds of each, by process id."""
    members = {}
    for entry in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            fields = entry.read_text().rsplit(")", 1)[1].split()
            state, session, user_ticks = fields[0], int(fields[3]), int(fields[11])
            if session == leader and state != "Z":
                members[int(entry.parent.name)] = user_ticks / os.sysconf("SC_CLK_TCK")
    return members


def work_for(process, seconds):
    """Waits by CPU time, which a busy machine does not shorten."""
    def spent():
        return sum(session_members(process.pid).values())
    enough = spent() + seconds
    wait_until(lambda: spent() >= enough)


def kill(process):
    """Ends a launcher and its ranks at once, as a dying node would."""
    while members := session_members(process.pid):
        for member in members:
            with contextlib.suppress(ProcessLookupError):
                os.kill(member, signal.SIGKILL)
    process.wait()


@contextlib.contextmanager
def launched(words, env=None):
    with subprocess.Popen(words, env=environment(env), text=True,
                          stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                          stderr=subprocess.PIPE, start_new_session=True) as process:
        try:
            yield process
        finally:
            kill(process)


def started(*args, ranks=None, env=None):
    return launched(command(*args, ranks=ranks), env)


def draws_done(path):
    """The least over all chains; -1 without a file."""
    try:
        with h5py.File(path, "r", locking=False) as file:
            return int(file["chain_stats/draws_done"][...].min())
    except FileNotFoundError:
        return -1


def files():
    return sorted(path.name for path in Path().iterdir())
