"""Runs each notebook in a kernel of its own, and ends with `N passed, N failed`."""

import argparse
import base64
import io
import json
import multiprocessing
import os
import re
import sys
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from unittest import mock

import nbformat
from nbclient import NotebookClient
from PIL import Image
from warm_kernel import WarmKernel

REPOSITORY = Path(__file__).resolve().parents[1]
LEFT_OUT = {".ipynb_checkpoints", "studies"}  # unless they are named
SLOW = re.compile(r"\b(train|sweep|fit|subprocess|Worker|playwright|onnx)\b")
COLOUR_CODES = re.compile(r"\x1b\[[0-9;]*m")


def find_notebooks(paths: list[Path]) -> list[Path]:
    found = []
    for path in paths:
        inside = [path] if path.is_file() else sorted(path.rglob("*.ipynb"))
        if not inside:
            sys.exit(f"There is no notebook at {path}.")
        found += [each for each in inside if LEFT_OUT.isdisjoint(each.relative_to(path).parts)]
    return found


def expected_cost(path: Path) -> tuple[int, int]:
    """Ranks notebooks by how often they train or start a process, and then by their length."""
    cells = json.loads(path.read_bytes())["cells"]
    sources = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    tests = "".join(source for source in sources if not source.startswith("#| export"))
    return len(SLOW.findall(tests)), len(tests)


def keep_lasting_outputs(notebook: nbformat.NotebookNode) -> None:
    """Drops progress, timings, live widgets and the outputs of hidden cells."""
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [
                output
                for output in cell.outputs
                if not cell.source.startswith("#| hide")
                and output.get("name") != "stderr"
                and "application/vnd.jupyter.widget-view+json" not in output.get("data", {})
            ]


def shrink_figures(notebook: nbformat.NotebookNode) -> None:
    """Stores a large figure only once, and with 256 colours, which takes far less space."""
    seen = set()
    for outputs in (cell.get("outputs", []) for cell in notebook.cells):
        for output in [each for each in outputs if len(each.get("data", {}).get("image/png", "")) > 30_000]:
            if (png := output.data["image/png"]) in seen:
                outputs.remove(output)
                continue
            seen.add(png)
            picture = Image.open(io.BytesIO(base64.b64decode(png))).convert("RGB")
            picture.quantize().save(file := io.BytesIO(), "png", optimize=True)
            output.data["image/png"] = base64.b64encode(file.getvalue()).decode()


def run(path: Path, save: bool) -> tuple[bool, str]:
    """Whether the notebook passed, and what to print about it."""
    notebook = nbformat.read(path, as_version=4)
    if not (save or os.environ.get("SLOW")):
        notebook.cells = [cell for cell in notebook.cells if "#| slow" not in cell.source.splitlines()]
    client = NotebookClient(
        notebook,
        timeout=600,
        resources={"metadata": {"path": path.parent}},
        record_timing=False,
        store_widget_state=False,
        coalesce_streams=True,
        extra_arguments=["--log-level=ERROR", "--HistoryManager.enabled=False"],
    )
    started = time.monotonic()
    try:
        client.execute()
    except Exception as error:
        return False, f"FAILED {path}\n{COLOUR_CODES.sub('', str(error))}"
    printed = "\n".join(out.get("text", "") for cell in notebook.cells for out in cell.get("outputs", []))
    skipped = [f"       {line}" for line in printed.splitlines() if line.startswith("Skipped:")]
    if save:
        keep_lasting_outputs(notebook)
        shrink_figures(notebook)
        nbformat.write(notebook, path)
    return True, "\n".join([f"ok     {path} ({time.monotonic() - started:.0f} s)", *skipped])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, help="notebooks, or folders of them")
    parser.add_argument("--save", action="store_true", help="store the outputs of those that pass")
    arguments = parser.parse_args()

    # Kernels run side by side, so each gets one thread, and one that asks for more must not spin.
    os.environ.update(OMP_NUM_THREADS="1", OMP_WAIT_POLICY="PASSIVE")
    # Or glibc hands each large tensor back to the system, and faults its pages in again.
    os.environ.update(MALLOC_MMAP_THRESHOLD_=str(2**25), MALLOC_TRIM_THRESHOLD_=str(2**29))
    # Or each large array costs a huge page, which the system must first fill with zeros.
    os.environ["NUMPY_MADVISE_HUGEPAGE"] = "0"
    # A kernel would set this itself, but matplotlib is imported before the fork.
    os.environ["MPLBACKEND"] = "module://matplotlib_inline.backend_inline"
    # Or the preloaded debugger warns that it may miss breakpoints, and no test sets one.
    os.environ["PYDEVD_DISABLE_FILE_VALIDATION"] = "1"
    # Hypothesis parses every module of devae, and would keep what it found in each notebook's scratch folder.
    os.environ["HYPOTHESIS_STORAGE_DIRECTORY"] = str(REPOSITORY / ".hypothesis")
    # Notebooks change folder, and call the `devae` command of this environment.
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    # They import `checks`, which is not installed.
    os.environ["PYTHONPATH"] = str(REPOSITORY)
    sys.path.insert(0, str(REPOSITORY))
    # The tutorials shorten their training, unless what they show is to be stored.
    os.environ["DEVAE_SAVING"] = "1" if arguments.save else ""
    if os.environ.get("DEVAE_TEST_DATA"):
        os.environ["DEVAE_TEST_DATA"] = str(Path(os.environ["DEVAE_TEST_DATA"]).resolve())

    # The longest go first, so that no core is left waiting for one of them at the end.
    notebooks = sorted(find_notebooks(arguments.paths), key=expected_cost, reverse=True)
    outcomes = []
    # Two more than the cores, which would otherwise idle while kernels start and stop. They are threads, so
    # that all fork from one warm process and no two are handed the same port.
    with (
        mock.patch("jupyter_client.provisioning.local_provisioner.launch_kernel", WarmKernel),
        ThreadPoolExecutor(min((os.cpu_count() or 1) + 2, 4)) as pool,
    ):
        try:
            for done in as_completed([pool.submit(run, path, arguments.save) for path in notebooks]):
                passed, report = done.result()
                outcomes.append(passed)
                print(report, flush=True)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            for kernel in multiprocessing.active_children():  # Ctrl-C does not reach them
                kernel.kill()
    print(f"{outcomes.count(True)} passed, {outcomes.count(False)} failed")
    sys.exit(0 if all(outcomes) else 1)


if __name__ == "__main__":
    main()
