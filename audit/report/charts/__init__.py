"""What each section's figures show. A figure's title is its message."""
