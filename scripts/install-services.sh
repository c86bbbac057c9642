#!/bin/sh
# Installs the services that the pipeline's tests start, under .tools/. Run it after `make setup`.
# What this machine cannot have is left out, and its tests skip with the reason; with CI set, that is an error.
set -u
cd "$(dirname "$0")/.."
tools=$PWD/.tools
mkdir -p "$tools"
missing=""

from_conda_forge() {
    conda=$(command -v micromamba || command -v mamba || command -v conda) &&
        "$conda" create --quiet --yes --prefix "$tools/$1" --override-channels --channel conda-forge "$2"
}

# PyFlink holds NumPy and Arrow back, so it gets an environment of its own, with what the detector imports.
flink() {
    uv=$(command -v .venv/bin/uv || command -v uv) &&
        "$uv" venv --quiet --python .venv/bin/python "$tools/flink" &&
        "$uv" pip install --quiet --python "$tools/flink/bin/python" --requirement scripts/flink-requirements.txt
}

# install NAME COMMAND...: the marker is written last, so that a broken installation is made again.
install() {
    name=$1
    shift
    [ -e "$tools/$name/installed" ] && return
    echo "Installing $name in .tools/$name"
    rm -rf "${tools:?}/$name"
    if "$@"; then touch "$tools/$name/installed"; else missing="$missing $name"; fi
}

install mosquitto from_conda_forge mosquitto mosquitto
install opensearch from_conda_forge opensearch "opensearch>=3"
command -v java >/dev/null || install java from_conda_forge java "openjdk=17"
install flink flink

if [ -n "$missing" ]; then
    echo "Not installed:$missing. They need micromamba, mamba or conda, and Flink needs uv. Their tests will skip." >&2
    [ -z "${CI:-}" ]
fi
