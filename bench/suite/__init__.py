"""The everyday suite: ordinary table work beside Polars and DuckDB. docs/benchmarks.md has the method."""
