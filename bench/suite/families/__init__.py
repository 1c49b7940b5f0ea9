"""Every job by name. Each module here is a family of jobs over the same tables."""

from suite.families import files, groups, joins, rows, text, tpch, windows

_FAMILIES = (groups, joins, tpch, windows, rows, text, files)
JOBS = {job.name: job for family in _FAMILIES for job in family.JOBS}
FAMILY_OF = {job.name: family.__name__ for family in _FAMILIES for job in family.JOBS}
