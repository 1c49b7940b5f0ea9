#!/bin/sh
# Runs the flights example and shows what it wrote.
# Usage: example.sh GRAPHYNX
set -eu

out=out/flights
"$1" run examples/flights/pipeline.yaml --set out=$out

for file in "$out"/*.csv; do
  printf '\n%s (%d lines)\n' "$file" "$(wc -l <"$file")"
  head -n 6 "$file" | cut -c 1-116 | sed 's/^/  /'
done
