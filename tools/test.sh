#!/usr/bin/env bash
# Set up a checkout, and run the linters and the tests. Any arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/environment.sh

install_program swipl swi-prolog-nox swi-prolog
install_program chromium chromium chromium
install_project '.[test]'
ruff check .
ruff format --check .
mypy
lint-imports
# Compiled once here, the kernels cost neither worker any time.
python -c 'from ggp_player.search.warm_up import warm_up; warm_up()'
exec pytest --numprocesses 2 --dist loadfile "$@"
