"""Stations and their apps, messages, radio models and forwarding."""
