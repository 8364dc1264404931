"""The rest is in setup.cfg, whose `find:` cannot install games/ as ggp_player.games."""

from setuptools import find_packages, setup

setup(packages=[*find_packages(include=["gdl*", "ggp_player*"]), "ggp_player.games"])
