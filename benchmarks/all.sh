#!/usr/bin/env bash
# Reruns every benchmark, one after the other. Leave the machine idle meanwhile.
set -uo pipefail
cd "$(dirname "$0")/.."
failed=()
for benchmark in benchmarks/[a-z]*.py; do
    printf '\n== %s\n' "$benchmark"
    .venv/bin/python "$benchmark" || failed+=("$benchmark")
done
if ((${#failed[@]})); then
    echo "failed: ${failed[*]}" >&2
    exit 1
fi
