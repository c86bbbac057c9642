#!/usr/bin/env bash
# Builds .venv with Python 3.12, roadcast, every extra and the development tools.
set -euo pipefail
cd "$(dirname "$0")/.."

uv=$(command -v uv || echo .tools/uv/bin/uv)
if ! "$uv" --version >/dev/null 2>&1; then
    python3 -m venv .tools/uv && .tools/uv/bin/pip install --quiet uv ||
        python3 -m pip install --quiet --upgrade --target .tools/uv uv
    uv=.tools/uv/bin/uv
fi

if ! .venv/bin/python -c 'import sys; sys.exit(sys.version_info[:2] != (3, 12))' 2>/dev/null; then
    # uv finds a Python 3.12 or downloads one. PYENV_VERSION wakes one that pyenv has but does not use.
    if ! PYENV_VERSION=3.12 "$uv" venv --clear --python 3.12 .venv && ! "$uv" venv --clear --python 3.12 .venv; then
        conda=$(command -v micromamba || command -v mamba || command -v conda) || {
            echo "Python 3.12 is needed, and could be neither found nor fetched." >&2
            exit 1
        }
        "$conda" create --yes --prefix "$PWD/.tools/python" --override-channels --channel conda-forge python=3.12
        "$uv" venv --clear --python .tools/python/bin/python .venv
    fi
fi

"$uv" pip install --python .venv/bin/python --compile-bytecode \
    --editable . --requirements pyproject.toml --all-extras --group dev
