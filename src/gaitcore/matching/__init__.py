"""What both engines fit: LDA, the unit sphere and open-set calibration."""
