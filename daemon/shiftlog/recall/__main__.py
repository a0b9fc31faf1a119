"""Brings the index up to date, for the daemon: python -m shiftlog.recall HOME"""

import sys
from pathlib import Path

from shiftlog.config.load import load
from shiftlog.home import Home
from shiftlog.recall import index, sources

index.open_fresh(sources.of_config(load(Home(Path(sys.argv[1]))))).close()
