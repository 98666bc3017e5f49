"""JupyterLab's settings for `make lab`: saving a notebook exports it."""

import subprocess
import sys
from pathlib import Path
from typing import Any


def export(model: dict[str, Any], os_path: str, **_: Any) -> None:
    if model["type"] == "notebook":
        subprocess.run([Path(sys.executable).with_name("nbdev-export"), "--path", os_path], check=True)


c = get_config()  # noqa: F821 (Jupyter provides it)
c.FileContentsManager.post_save_hook = export
