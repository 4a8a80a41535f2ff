"""Arrays in, numbers out: resampling kernels, Sharpe ratios, calibration."""
