"""What the studies have in common. overview.ipynb explains and tests it."""

import json
import os
import re
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
from joblib.externals.loky import ProcessPoolExecutor

from devae.core.errors import DevaeError

FULL = os.environ.get("DEVAE_STUDY") == "full"
# Those of the runs that take minutes. `make study NAME=pose SEEDS=0` takes only the first.
SEEDS = [int(seed) for seed in os.environ.get("SEEDS", "0,1,2").split(",")]
STUDIES = Path(__file__).resolve().parent
REPOSITORY = STUDIES.parents[1]
sys.path.append(str(STUDIES))  # so that a worker can import this file from any folder


def result_path(name):
    """Where the result file `name` goes: into the manual at full size, otherwise into the working folder."""
    return STUDIES.parent / "reference" / name if FULL else Path(name)


def save_table(name, table):
    table.to_csv(result_path(name), index=False, lineterminator="\n")


def save_json(name, **results):
    """Write `results`, with a description of this machine unless they have one."""
    import torch

    from devae.bench.speed import hardware

    described = {"hardware": hardware(torch.device("cpu"))} | results
    result_path(name).write_text(json.dumps(described, indent=1) + "\n", encoding="utf-8")


def _end_with(parent):
    threading.Thread(target=lambda: (psutil.Process(parent).wait(), os._exit(1)), daemon=True).start()


def isolated(job, *arguments):
    """`job(*arguments)`, in a new process at full size. The tests skip that, as importing torch is slow."""
    if not FULL:
        return job(*arguments)
    with ProcessPoolExecutor(1, initializer=_end_with, initargs=[os.getpid()]) as pool:
        try:
            return pool.submit(job, *arguments).result()
        except Exception as error:
            raise DevaeError(f"The job failed: {error!r}") from error
        finally:
            pool.shutdown(kill_workers=True)  # an interrupted study does not wait for its job


def side_by_side(study, job, calls):
    """The rows `job(*call)` for all `calls`, two at a time. At full size each is kept, so a study resumes."""
    folder = (REPOSITORY if FULL else Path()) / "runs" / "studies" / study
    folder.mkdir(parents=True, exist_ok=True)

    def row(call):
        path = folder / (re.sub(r"\W+", "-", " ".join(map(str, call))) + ".json")
        if not path.exists():
            path.write_text(json.dumps(isolated(job, *call), default=float), encoding="utf-8")
        return json.loads(path.read_text(encoding="utf-8"))

    with ThreadPoolExecutor(2 if FULL else 1) as pool:
        return list(pool.map(row, calls))


def _private_bytes():
    status = Path("/proc/self/status").read_text(encoding="utf-8")
    return 1024 * int(re.findall(r"RssAnon:\s*(\d+)", status)[0])


def profiled(job, *arguments):
    """The seconds and peak megabytes of `job(*arguments)`, and the dict that it returns, if any."""
    peak, done = [_private_bytes()], threading.Event()

    def watch():
        while not done.wait(0.01):
            peak[0] = max(peak[0], _private_bytes())

    threading.Thread(target=watch, daemon=True).start()
    started = time.perf_counter()
    reported = job(*arguments)
    done.set()
    return {"seconds": time.perf_counter() - started, "megabytes": peak[0] / 1e6} | (reported or {})
