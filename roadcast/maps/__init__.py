"""Networks, areas, buildings, coordinates and importers."""
