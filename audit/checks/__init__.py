"""One folder for each check, with what it aggregates, its part of the result, its rules and its charts."""
