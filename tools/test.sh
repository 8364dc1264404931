#!/usr/bin/env bash
# Set up a checkout, and run the linters and the quick tier of tests. With --all, run the slow tier
# too, and check the promises to earlier releases. With --lowest, run only the quick tier, on the
# lowest version of each dependency that setup.cfg allows. Any further arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/environment.sh

tier="not slow"
if [ "${1:-}" = --all ]; then
    tier="slow or not slow"
    shift
    install_program chromium chromium chromium
fi
install_prolog
install_engines
if [ "${1:-}" = --lowest ]; then
    shift
    install_lowest '.[test]'
else
    install_project '.[test]'
    ruff check .
    ruff format --check .
    mypy
    lint-imports
fi
# Compiled once here, the source and the kernels cost no test's process any time.
python -m compileall -q gdl ggp_player
python -c 'from ggp_player.search import warm_up as w; w.compile_kernels(w.EVERY_PART)'
exec pytest --numprocesses 2 --dist loadfile -m "$tier" "$@"
