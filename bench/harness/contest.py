"""One job on each device, beside its peers and its ceilings. Rates are GB/s of input."""

from dataclasses import dataclass

from jobs.catalogue import JOBS
from jobs.workload import Workload

from harness import ceilings
from harness.bench import SMALL_MEGABYTES, Bench, temporary
from harness.machine import CORES, MANY_CORES
from harness.peers import time_peer


@dataclass(frozen=True)
class DeviceResult:
    whole_process: float
    warm: float
    peak_bytes: int
    share_to_device: float
    share_from_device: float
    ceiling: float | None


@dataclass(frozen=True)
class Contest:
    gigabytes: float
    peers: dict[str, float | None]
    best_peer: float | None
    devices: dict[str, DeviceResult]


def time_peers(bench: Bench, name: str, workload: Workload, peers: list[str]) -> dict[str, float | None]:
    with temporary(JOBS[name].make, SMALL_MEGABYTES) as small:
        rates = {peer: time_peer(name, peer, small, workload) for peer in peers}
        # Only for the first, to save time. Its input is split beforehand, and it need not merge the results.
        if MANY_CORES and (first := next((peer for peer in peers if rates[peer]), None)):
            with temporary(JOBS[name].make, bench.megabytes / CORES) as share:
                rates[f"{first}-per-core"] = time_peer(name, first, small, share, per_core=True)
    return rates


def time_device(bench: Bench, name: str, workload: Workload, device: str, gpu_ceiling: float | None) -> DeviceResult:
    option, size = f"--device={device}", workload.gigabytes
    peak_bytes = bench.peak_bytes(workload, option)
    whole = bench.whole_seconds(workload, option)
    warm, report = bench.warm_seconds(workload, option)
    ceiling = None if device == "cpu" else gpu_ceiling
    if device == "cpu" and (flops := JOBS[name].flops_per_row * report["rows_read"]):
        ceiling = size * ceilings.matrix_products() * 1e9 / flops
    up, back = (report[field] / report["bytes_read"] for field in ("bytes_to_device", "bytes_from_device"))
    return DeviceResult(size / whole, size / warm, peak_bytes, up, back, ceiling)


def hold_contest(bench: Bench, name: str, peers: list[str], gpu_ceiling: float | None) -> Contest:
    with temporary(JOBS[name].make, bench.megabytes) as workload:
        rates = time_peers(bench, name, workload, peers)
        devices = {device: time_device(bench, name, workload, device, gpu_ceiling) for device in bench.devices}
        return Contest(workload.gigabytes, rates, max(filter(None, rates.values()), default=None), devices)
