# What jobs need under --sdm conda. They take taskorder itself from where the workflow lies.
# `make lock` holds the pip environment to the same versions.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - jinja2=3.1
  - jsonschema=4.26
  - liac-arff=2.5
  - matplotlib-base=3.11
  - numba=0.68
  - numpy=2.4
  - openpyxl=3.1
  - pandas=3.0
  - pillow=13.0
  - psutil=7.2
  - pyarrow=25.0
  - pyyaml=6.0
  - requests=2.34
  - rich=15.0
  - scikit-learn=1.9
  - scipy=1.17
  - pip
  - pip: [chardet==7.8.0, filelock==4.7.0] # conda-forge's are too old
