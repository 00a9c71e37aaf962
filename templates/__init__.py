"""The report's templates, installed as `audit.templates`."""
