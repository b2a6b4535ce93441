# PyMOL and PhiSiCal on Linux, macOS or Windows. In a clone: conda env create -f environment.yml
name: phisical
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.10
  - pymol-open-source>=3.0
  - numpy>=1.25
  - gemmi>=0.7.5
  - matplotlib-base>=3.7
  - scipy>=1.11
  - threadpoolctl>=3
  - pip
  - pip:
      - .
