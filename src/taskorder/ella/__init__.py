"""The ELLA learner (Ruvolo and Eaton, 2013) and its compiled kernels."""
