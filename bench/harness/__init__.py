"""Times graphynx, its peers and the machine's ceilings."""
