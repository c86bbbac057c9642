"""What a station perceives."""
