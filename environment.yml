# micromamba create -f environment.yml, or conda env create; then, in it: pip install --no-deps .
name: crowdbench
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14  # scikit-image has no release for 3.15
  - pip
  - av
  - cloudpickle
  - distributed
  - filelock
  - ipykernel
  - ipywidgets
  - jinja2
  - joblib
  - jupyterlab
  - lazy-loader
  - matplotlib-base
  - natsort
  - nbformat
  - networkx
  - numba
  - numpy
  - opencv
  - pandas
  - papermill
  - platformdirs
  - pooch
  - pyarrow
  - pydantic
  - pyyaml
  - requests
  - scikit-image
  - scikit-learn
  - scipy
  - tqdm
  - typer
