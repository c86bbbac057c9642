"""The clock, the Mesa model, fleet state, the arbiter, the world and the SUMO coupler."""
