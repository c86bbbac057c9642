"""The SUMO coupler. Nothing outside this package calls SUMO."""
