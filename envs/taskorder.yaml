# What jobs need under --sdm conda. They take taskorder itself from where the workflow lies.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python
