from configparser import ConfigParser, ExtendedInterpolation
from pathlib import Path

FOLDER = Path(__file__).parents[2] / "config"


def layers(environment):
    yield FOLDER / "base.ini"
    yield FOLDER / f"{environment}.ini"
    yield from sorted(FOLDER.glob(f"{environment}.d/*.ini"))


def load_settings(environment):
    settings = ConfigParser(interpolation=ExtendedInterpolation())
    settings.read(layers(environment))
    return settings


def listed(text):
    return [word.strip() for word in text.split(",") if word.strip()]
