"""Scenarios, runs, sweeps, studies, results and reports."""
