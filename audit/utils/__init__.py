"""Small helpers that know nothing of audits: dates, files, threads and the wording of numbers."""
