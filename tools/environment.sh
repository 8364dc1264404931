# Shared by demo.sh and test.sh: functions that set up a checkout. Source it from the root.

# install_program COMMAND DEBIAN_PACKAGE HOMEBREW_PACKAGE
install_program() {
    command -v "$1" >/dev/null && return
    echo "$1 is missing; installing it." >&2
    if command -v apt-get >/dev/null; then
        install_debian_package "$2"
    elif command -v brew >/dev/null; then
        brew install "$3"
    else
        echo "Install $1 with your package manager (Debian calls it $2), and run this again." >&2
        return 1
    fi
}

# The outside engines that the tests play against. Debian puts them in /usr/games.
install_engines() {
    PATH="$PATH:/usr/games"
    type gtp-rhino stockfish fairy-stockfish >/dev/null 2>&1 && return
    if command -v apt-get >/dev/null; then
        install_debian_package --no-install-recommends grhino stockfish fairy-stockfish
    else
        echo "Tests are skipped for any of gtp-rhino, stockfish and fairy-stockfish that is missing." >&2
    fi
}

# The application for macOS is not on the PATH; gdl/prolog/installation.py looks there too.
install_prolog() {
    local program
    for program in {,"$HOME"}/Applications/{SWI-Prolog,swipl-win}.app/Contents/MacOS/swipl; do
        [ -x "$program" ] && PATH="$PATH:$(dirname "$program")"
    done
    install_program swipl swi-prolog-nox swi-prolog
}

install_debian_package() {
    local as_root=(env)
    [ "$(id -u)" -eq 0 ] || as_root=(sudo env)
    "${as_root[@]}" apt-get update -qq &&
        "${as_root[@]}" DEBIAN_FRONTEND=noninteractive \
            apt-get install -y -qq "$@" >/dev/null
}

# install_project TARGET: install into .venv unless that was done for this setup.cfg, and activate.
install_project() {
    local python=${PYTHON:-python3} stamp=".venv/installed-$(echo "$1" | cat - setup.cfg | cksum | tr -d ' ')"
    if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
        echo "Python 3.11 or newer is needed. Set PYTHON to one." >&2
        return 1
    fi
    if [ ! -e "$stamp" ]; then
        echo "Installing the project into .venv" >&2
        # Debian ships Python without the part that puts pip in an environment.
        "$python" -c 'import ensurepip' 2>/dev/null || install_debian_package python3-venv
        "$python" -m venv .venv
        .venv/bin/pip install --quiet --disable-pip-version-check --editable "$1"
        touch "$stamp"
    fi
    export PATH="$PWD/.venv/bin:$PATH"
}

# install_lowest TARGET: install the lowest versions that setup.cfg allows into .venv-lowest, and
# activate that. The oldest Python is the one for which they all have builds.
install_lowest() {
    "${PYTHON:-python3.11}" -m venv --clear .venv-lowest
    export PATH="$PWD/.venv-lowest/bin:$PATH"
    pip install --quiet --disable-pip-version-check uv
    uv pip install --quiet --python .venv-lowest --resolution lowest-direct --editable "$1"
}
