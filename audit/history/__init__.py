"""Earlier audits: where they are kept, and what has changed since."""
