"""Reads an environment's files. A later file takes precedence."""

import json
from configparser import ConfigParser
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[2] / "config"


def parse(name):
    layer = ConfigParser(interpolation=None)
    layer.read_string((FOLDER / name).read_text(encoding="utf-8-sig"), source=name)
    for section in layer.sections():
        if section.partition(" ")[0] not in ("sessions", "raises", "report"):
            raise ValueError(f"{name} has the unknown section {section}")
    return layer


def load(environment):
    names = json.loads((FOLDER / "environments.json").read_text())[environment]
    settings = ConfigParser(interpolation=None, converters={"words": str.split})
    for name in names:
        settings.read_dict(parse(name), source=name)
    return settings
