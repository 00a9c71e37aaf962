#!/bin/sh
# Rebuilds reports/sample/, after examples/bank_marketing/prepare.py has made the data.
set -eu
rm -rf reports/sample
.venv/bin/audit run configs/bank-marketing.yaml --out reports/sample --format html,pdf --fail-on never --quiet
rm reports/sample/.audit-files reports/sample/.audit-lock
pdftoppm -r 90 -f 1 -l 1 -singlefile -png reports/sample/report.pdf reports/sample/page-one
