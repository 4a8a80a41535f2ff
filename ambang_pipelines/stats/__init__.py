"""Arrays in, numbers out: resampling kernels, Sharpe ratios, calibration.

`kernels` is imported where it is called: numba takes a second to load, and a short log needs none.
"""
