"""Links the installed packages that a wheel depends on, and no others, into a folder: WHEEL FOLDER."""

import sys
import zipfile
from importlib.metadata import Distribution, PathDistribution, distribution
from pathlib import Path

from packaging.requirements import Requirement

wheel, folder = zipfile.Path(sys.argv[1]), Path(sys.argv[2])
seen: set[Requirement] = set()


def link_dependencies(package: Distribution, extras: set[str]) -> None:
    for wanted in map(Requirement, package.requires or []):
        applies = not wanted.marker or any(wanted.marker.evaluate({"extra": each}) for each in {"", *extras})
        if applies and wanted not in seen:
            seen.add(wanted)
            installed = distribution(wanted.name)
            for name in {file.parts[0] for file in installed.files} - {"..", "__pycache__"}:
                if not (folder / name).is_symlink():
                    (folder / name).symlink_to(installed.locate_file(name))
            link_dependencies(installed, wanted.extras)


(metadata,) = (entry for entry in wheel.iterdir() if entry.name.endswith(".dist-info"))
link_dependencies(PathDistribution(metadata), set())
