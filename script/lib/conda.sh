# Interpreters from conda-forge.

# conda_environment NAME SPEC...: makes build/conda/NAME, or returns non-zero.
conda_environment() {
    local prefix=$PWD/build/conda/$1
    unless_done "build/conda/$1/.made" "$PWD ${*:2}" create_conda_prefix "$prefix" "${@:2}"
}

create_conda_prefix() {
    say "Fetching ${*:2} from conda-forge"
    rm -rf "$1"
    if has micromamba; then
        micromamba create --quiet --yes --prefix "$1" --override-channels -c conda-forge "${@:2}" >&2
    else
        make_venv build/tools/conda python3 &&
            install_requirements build/tools/conda conda &&
            build/tools/conda/bin/python script/lib/conda_create.py build/conda/cache "$@"
    fi
}
