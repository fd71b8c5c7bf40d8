#!/usr/bin/env python3
"""usage: kill_rounds.py ROUNDS OPERF_COMMAND...

Kills operf at seeded moments, from its start to its end, all in one session folder. After each
round every session there must open, and hold no fewer samples than just before the kill.
"""
import contextlib
import ctypes
import json
import os
import random
import signal
import subprocess
import sys
import time

PR_SET_CHILD_SUBREAPER = 36


def samples(session):
    """0 if the session has none yet."""
    done = subprocess.run(["opreport", "--format=json", "--by=event", f"session:{session}"],
                          capture_output=True, text=True)
    assert "damage" not in done.stderr, done.stderr
    if done.returncode:
        assert done.returncode == 1 and "has no samples" in done.stderr, done.stderr
        return 0
    return json.loads(done.stdout)["rows"][0]["samples"]


def run_round(command, seconds):
    """Returns whether operf was still running, and the samples that it left."""
    operf = subprocess.Popen(command, stderr=subprocess.DEVNULL, start_new_session=True)
    time.sleep(seconds)
    os.killpg(operf.pid, signal.SIGSTOP)
    os.waitid(os.P_PID, operf.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
    try:
        before = {name: samples(name) for name in os.listdir("oprofile_data/samples")
                  if not name.startswith(".") and os.listdir(f"oprofile_data/samples/{name}")}
    finally:
        os.killpg(operf.pid, signal.SIGKILL)
        killed = operf.wait() == -signal.SIGKILL
        with contextlib.suppress(ChildProcessError):
            os.wait()
    assert before, "no session is left"
    assert samples("current" if "current" in before else "previous") >= before.get("current", 0)
    return killed, before.get("current", 0)


def main(rounds, *command):
    rng = random.Random(int(os.environ.get("FUZZ_SEED", "1")))
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    lengths = []
    for _ in range(3):
        start = time.monotonic()
        subprocess.run(command, check=True, stderr=subprocess.DEVNULL)
        lengths.append(time.monotonic() - start)
    results = [run_round(command, rng.uniform(0, min(lengths))) for _ in range(int(rounds))]
    kills = [count for killed, count in results if killed]
    print(f"{len(kills)} kills, of which {sum(map(bool, kills))} left samples")
    assert len(kills) > len(results) / 10 and any(kills)


if __name__ == "__main__":
    main(*sys.argv[1:])
