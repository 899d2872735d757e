"""The formats of coverage reports, by their syntax. `readers.py` tells which one a file has."""
