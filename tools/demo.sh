#!/usr/bin/env bash
# Set up a checkout and run `ggp demo`, passing on any arguments.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/environment.sh

install_prolog || echo "Going on without SWI-Prolog." >&2
install_project .
exec ggp demo "$@"
