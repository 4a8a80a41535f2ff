"""Calibration: are the calls right as often as their confidence says?"""
