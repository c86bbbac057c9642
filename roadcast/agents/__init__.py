"""The vehicle and its decisions."""
