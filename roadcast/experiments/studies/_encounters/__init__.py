"""Encounters of two vehicles at a two-way stop, and their true outcomes. The junction studies share them."""
