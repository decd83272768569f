"""Run one job with the very package that planned it, in whichever Python the job was given.

python job.py PACKAGE_FOLDER STEP OUTPUT JSON [INPUT ...]
"""

import gc
import importlib.util
import os
import sys

# One thread each, or 32 jobs fight over 32 cores. It must be set before NumPy loads.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
    os.environ[variable] = "1"

gc.set_threshold(200_000)  # a short job would spend much of its time collecting during imports

spec = importlib.util.spec_from_file_location("taskorder", f"{sys.argv[1]}/__init__.py")
sys.modules["taskorder"] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules["taskorder"])
importlib.import_module("taskorder.pipeline.runtime.jobs").main(*sys.argv[2:])
gc.freeze()  # and on the way out
