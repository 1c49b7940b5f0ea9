#!/usr/bin/env bash
# Runs the CUDA tests of `make package-tests` under compute-sanitizer, from the root of the source tree.
# usage: tools/check_gpu_memory.sh UNPACKED_PACKAGE LOG_FOLDER [PYTHON_TEST_FILE...]
set -u
export bin=$1/bin logs=$2
export GRAPHYNX=$bin/graphynx
shift 2
mkdir -p "$logs"

# CUDA tells how many parameters a raw kernel has only by an error, so errors of the API are not reported.
checked() {
  local name=${1//\//_} start=$SECONDS
  shift
  compute-sanitizer --report-api-errors no --error-exitcode 9 --target-processes all --require-cuda-init no \
    "$@" >"$logs/$name.log" 2>&1
  echo "$name: status $? after $((SECONDS - start)) s" >>"$logs/summary"
}
export -f checked

# A few cases take minutes, so each has its own process and holds up no other.
commands() {
  for file; do echo "$file python3 -m pytest -q -p no:cacheprovider $file -k cuda"; done
  echo "kernels $bin/kernel_tests --gtest_filter=*/cuda*"
  "$bin/conformance_tests" --gtest_list_tests --gtest_filter='*/cuda*' |
    awk -v bin="$bin" '/^[^ ]+\.$/ { suite = $1 } /^  / { print suite $1, bin "/conformance_tests --gtest_filter=" suite $1 }'
}

: >"$logs/summary"
commands "$@" | xargs --max-procs "$(nproc)" --max-lines=1 bash -c 'checked "$@"' checked
echo "$(grep -c 'status 0 ' "$logs/summary") of $(wc -l <"$logs/summary") are clean"
! grep -v 'status 0 ' "$logs/summary"
