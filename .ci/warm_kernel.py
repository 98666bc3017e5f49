"""Starts a kernel as a fork of a process that has already imported the large libraries.

Importing torch takes longer than most notebooks take to run. A fork is still a process of its own,
with nothing of devae in it, so no state passes from one notebook to the next.
"""

import contextlib
import gc
import multiprocessing
import os
import signal
import weakref

LIBRARIES = [
    "nbclient",
    "ipykernel.kernelapp",
    "ipykernel.debugger",
    "IPython.core.completerlib",
    "IPython.core.debugger",
    "ipywidgets",
    "hypothesis",
    "filelock",
    "h5py",
    "jinja2",
    "tifffile",
    "typer",
    "torch",
    "torch._dynamo",
    "pandas",
    "matplotlib.figure",
    "sklearn.ensemble",
    "sklearn.linear_model",
    "sklearn.svm",
    "sklearn.manifold",
    "sklearn.cluster",
    "matplotlib.backends.backend_agg",
    "hypothesis.strategies",
    "pydantic.type_adapter",
    "anywidget",
    "ftfy",
    "astropy.io.fits",
    "anndata",
    "onnxscript.optimizer",
    "torch.onnx._internal.exporter._compat",
    "transformers.models.dinov2.modeling_dinov2",
]
FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(LIBRARIES)


def serve(arguments: list[str], folder: str, variables: dict[str, str]) -> None:
    import atexit

    import pandas
    from ipykernel.kernelapp import launch_new_instance

    gc.freeze()  # each collection would walk the libraries' objects, and so copy their pages
    os.setsid()  # the client signals the kernel's whole group
    multiprocessing.set_start_method(None, force=True)  # as in a kernel that was started afresh
    os.chdir(folder)
    os.environ.update(variables)
    for finalizer in list(weakref.finalize._registry):  # torch would unregister all its operators at the end
        finalizer.atexit = False
    # pandas was imported too early. It took this for a narrow terminal, and would leave columns out.
    pandas.set_option("display.max_columns", 20, "display.width", 110)
    try:
        launch_new_instance([*arguments, f"--IPKernelApp.parent_handle={os.getppid()}"])
    finally:
        atexit._run_exitfuncs()  # a fork would end without them, and leave its scratch folder


class WarmKernel:
    """As much of `subprocess.Popen` as jupyter_client uses."""

    stdin = stdout = stderr = None

    def __init__(self, command: list[str], *, cwd: str, env: dict[str, str], **_: object) -> None:
        self.process = FORKS.Process(target=serve, args=(command[command.index("-f") :], cwd, env))
        self.process.start()
        self.pid = self.process.pid
        while self.poll() is None and os.getpgid(self.pid) != self.pid:  # the client reads the group next
            self.process.join(0.01)

    def poll(self) -> int | None:
        return self.process.exitcode

    def wait(self) -> int | None:
        self.process.join()
        return self.poll()

    def send_signal(self, number: int) -> None:
        with contextlib.suppress(ProcessLookupError):  # it may end just as the client tires of waiting
            os.kill(self.pid, number)

    def terminate(self) -> None:
        self.send_signal(signal.SIGTERM)

    def kill(self) -> None:
        self.send_signal(signal.SIGKILL)
