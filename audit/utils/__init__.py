"""Small helpers that know nothing of audits: files, threads and the wording of numbers."""
