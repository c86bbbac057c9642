"""A seven-speed dual-clutch gearbox that learns when its driver wants to shift."""
