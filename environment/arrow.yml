# What Parquet and Arrow files need, in the same prefix. `make example` does without it.
name: graphynx
channels:
  - conda-forge
  - nodefaults
dependencies:
  - libarrow=25.0.0
  - libparquet=25.0.0
