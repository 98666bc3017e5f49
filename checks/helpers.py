"""The few things that most pages need in order to test what they show."""

import atexit
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from devae.core.errors import DevaeError


@contextmanager
def refused(*words: str) -> Iterator[None]:
    "Assert that the block raises a `DevaeError` whose message holds all of `words`."
    try:
        yield
    except DevaeError as error:
        missing = [word for word in words if word not in str(error)]
        if missing:
            raise AssertionError(f"{missing} not in the message: {error}") from error
        print(f"DevaeError: {error}".replace(f"{Path.cwd()}{os.sep}", ""))
    else:
        raise AssertionError("No DevaeError was raised.")


def enter_scratch_folder() -> None:
    "Make an empty folder the working folder, until the process ends."
    folder = tempfile.mkdtemp(prefix="devae-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    os.chdir(folder)


def skip_drawing() -> None:
    "From now on, a run shows no curves and saves no figures, other figures are blank, and maps are coarse."
    mock.patch("devae.run.launch.in_notebook", return_value=False).start()
    mock.patch("devae.run.figures.save_figures").start()
    mock.patch("devae.views.canvas.Picture.png", return_value=b"").start()
    mock.patch("devae.findings.embedding.LANDMARKS", 100).start()


def reference_file(name: str) -> Path | None:
    "The reference file `name`, or None where `DEVAE_TEST_DATA` is not set."
    folder = os.environ.get("DEVAE_TEST_DATA")
    if not folder:
        print(f"Skipped: the check against {name}, because DEVAE_TEST_DATA is not set.")
        return None
    return (Path(folder) / name).resolve(strict=True)
