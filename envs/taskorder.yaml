# What jobs need under --sdm conda. They take taskorder itself from where the workflow lies.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - jinja2=3.1
  - matplotlib-base=3.11
  - numba=0.68
  - numpy=2.5
  - openpyxl=3.1
  - pandas=3.0
  - pooch=1.9
  - pyarrow=25
  - pyyaml=6
  - scikit-learn=1.9
  - scipy=1.18
