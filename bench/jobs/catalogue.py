"""Every job, by name."""

from jobs import clicks, flights, parse, quoted, wide
from jobs.workload import Maker

JOBS: dict[str, Maker] = {
    "flights": flights.make,
    "parse": parse.make,
    "wide": wide.make,
    "clicks": clicks.make,
    "quoted": quoted.make,
}
