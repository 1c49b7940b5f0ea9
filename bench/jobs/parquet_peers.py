"""Those of flights, which choose their reader by the file's extension."""

from jobs.flights_peers import PEERS

__all__ = ["PEERS"]
