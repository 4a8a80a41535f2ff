"""Rule strategies: snapshots, decisions with receipts, the review, grading and calibration."""
