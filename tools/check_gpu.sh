#!/usr/bin/env bash
# Runs the suites of `make package-tests` on a machine with a GPU, many at a time, from the root of the source tree.
# usage: tools/check_gpu.sh UNPACKED_PACKAGE LOG_FOLDER [SECONDS]
set -u
bin=$1/bin logs=$2 limit=${3:-600}
export GRAPHYNX=$bin/graphynx PYTHONUNBUFFERED=1
mkdir -p "$logs"

suite() {
  local name=$1 start=$SECONDS
  shift
  timeout "$limit" "$@" >"$logs/$name.log" 2>&1
  echo "$name: status $? after $((SECONDS - start)) s" | tee -a "$logs/summary"
}

sharded() {
  local name=$1 count=$2
  shift 2
  for ((shard = 0; shard < count; shard++)); do
    suite "$name.$shard" env GTEST_TOTAL_SHARDS="$count" GTEST_SHARD_INDEX="$shard" "$@" --gtest_brief=1 &
  done
}

: >"$logs/summary"
"$GRAPHYNX" devices
sharded cuda 4 "$bin/conformance_tests" --gtest_filter='*/cuda*'
sharded opencl 3 "$bin/conformance_tests" --gtest_filter='*/opencl_0'
sharded webgpu 3 "$bin/conformance_tests" --gtest_filter='*/webgpu*'
sharded kernels 2 "$bin/kernel_tests"
sharded webgpu_api 1 "$bin/unit_tests" --gtest_filter='WebGpu.*'
suite flights python3 bench/flights/sweep.py --program "$GRAPHYNX" --devices cuda:0 opencl:0 --seeds 2 &
# The tests of builds need a build tree, and no GPU.
suite python python3 -m pytest -v -p no:cacheprovider -n 6 tests/python --ignore tests/python/test_kernel_builds.py -k cuda &
wait
! grep -qv 'status 0 ' "$logs/summary"
