"""The few things that most pages need in order to test what they show."""

import atexit
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any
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


def only_image(array: Any) -> Any:
    "The pixels (C, H, W) of an array that a reader declares, which must hold one image."
    from devae.data.preparation import PreparationOptions
    from devae.data.readers.images import as_stack, at_own_depth, depth_of, read_whole

    (image,) = read_whole(stack := as_stack(array, options=PreparationOptions(bottom_up=False)))
    return at_own_depth(image, depth_of(stack))


def enter_scratch_folder() -> None:
    "Make an empty folder the working folder, until the process ends."
    folder = tempfile.mkdtemp(prefix="devae-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    os.chdir(folder)


def skip_drawing(diagnosis: bool = False) -> None:
    """From now on, a run shows no curves and saves no figures, other figures are blank, and maps are coarse.

    Unless the whole `diagnosis` is wanted, its latents are not compared with the pose or with measurements,
    and its associations rest on fewer shuffles, and have none of PCA beside them.
    """
    if not diagnosis:
        mock.patch("devae.run.findings._pose", return_value={}).start()
        mock.patch("devae.run.findings._followed_measurements", return_value={}).start()
        mock.patch("devae.run.findings._of_pca", lambda pca, data, grouping, ours: ours[:0]).start()
        mock.patch("devae.findings.chance.SHUFFLES", 99).start()
    mock.patch("devae.run.launch.in_notebook", return_value=False).start()
    mock.patch("devae.run.figures.save_figures").start()
    mock.patch("devae.views.canvas.Picture.png", return_value=b"").start()
    mock.patch("devae.findings.embedding.LANDMARKS", 100).start()


def shorten_training(drawing: bool = False) -> None:
    "From now on, the quick recipe goes through every stage in seconds, unless outputs are being saved."
    if os.environ.get("DEVAE_SAVING"):
        return
    from devae.run.recipes import RECIPES, RunSettings, resolve

    def with_search(*arguments: Any) -> RunSettings:  # so short a run would otherwise go without it
        settings = resolve(*arguments)
        return replace(settings, asked={"teacher": settings["teacher"], **settings.asked})

    def run_here(jobs: dict[str, Any], _: object, runs: Path, logs: Path) -> Iterator[tuple[str, str]]:
        for name, job in jobs.items():  # a sweep's own processes would have the usual recipe
            job.function(job.data, runs / name, "cpu")
            yield name, ""

    mock.patch("devae.run.launch.in_notebook", return_value=False).start()
    mock.patch.dict(RECIPES["quick"], teacher_steps=20, teacher_starts=1, steps=30, batch_size=16).start()
    mock.patch("devae.run.launch.resolve", with_search).start()
    mock.patch("devae.sweeps.launch.run_locally", run_here).start()
    if not drawing:
        skip_drawing()


def reference_file(name: str) -> Path | None:
    "The reference file `name`, or None where `DEVAE_TEST_DATA` is not set."
    folder = os.environ.get("DEVAE_TEST_DATA")
    if not folder:
        print(f"Skipped: the check against {name}, because DEVAE_TEST_DATA is not set.")
        return None
    return (Path(folder) / name).resolve(strict=True)
