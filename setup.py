"""Hands the metadata in settings.ini to setuptools."""

from configparser import ConfigParser
from pathlib import Path

from setuptools import find_namespace_packages, setup

parser = ConfigParser()
parser.read_string(Path("settings.ini").read_text(encoding="utf-8"))
settings = parser["DEFAULT"]

setup(
    version=settings["version"],
    description=settings["description"],
    long_description=Path("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    author=settings["author"],
    keywords=settings["keywords"].split(),
    license_expression=settings["license"],
    python_requires=f">={settings['min_python']}",
    install_requires=settings["requirements"].split(),
    extras_require={name: settings[f"{name}_requirements"].split() for name in ("dev", "fits", "cluster")},
    entry_points={"console_scripts": settings["console_scripts"].split()},
    packages=find_namespace_packages(include=["devae", "devae.*"], exclude=["*.__pycache__"]),
    package_data={"devae": ["assets/*/*"]},
)
