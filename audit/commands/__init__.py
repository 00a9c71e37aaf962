"""What each command does. Each returns its exit status, and imports only what it needs, when it needs it."""
