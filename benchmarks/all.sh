#!/usr/bin/env bash
# Reruns every benchmark, one after the other. Leave the machine idle meanwhile.
set -euo pipefail
cd "$(dirname "$0")/.."
for benchmark in benchmarks/[a-z]*.py; do
    printf '\n== %s\n' "$benchmark"
    .venv/bin/python "$benchmark"
done
