"""What every layer needs: errors, the settings base class, array types and random draws."""
