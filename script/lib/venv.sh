# Virtual environments, for the project and for its tools.

# Packages are installed uncompiled. Without this, each of hundreds of starts would compile them anew.
unset PYTHONDONTWRITEBYTECODE

want_python3() {
    if ! has python3; then
        wanted+=(python3 python3-venv python3-dev ca-certificates)
    elif ! python3 -c 'import ensurepip' 2>/dev/null; then
        wanted+=(python3-venv ca-certificates)
    fi
}

# make_venv DIRECTORY PYTHON [FLAG...]: starts afresh if the interpreter changed or the checkout moved.
make_venv() {
    local identity
    identity=$("$2" -c 'import sys; print(sys.base_prefix, sys.version)') &&
        unless_done "$1/.made" "$PWD $identity" "$2" -m venv --clear "${@:3}" "$1"
}

# install_requirements DIRECTORY NAME: installs script/requirements/NAME.txt.
install_requirements() {
    local list=script/requirements/$2.txt
    unless_done "$1/.requirements-$2" "$(<"$list")" install_list "$1" "$list"
}

install_list() {
    say "Installing $2 into $1"
    # Most modules are never imported, so compiling them all would be wasted.
    pip_install "$1" --prefer-binary --no-compile --requirement "$2"
}

# Two runs of pip must not change one environment at once.
pip_install() {
    flock --close "$1" "$1/bin/python" -m pip install --quiet --disable-pip-version-check "${@:2}" >&2
}
