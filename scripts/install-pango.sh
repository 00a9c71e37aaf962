#!/bin/sh
# Installs Pango, which WeasyPrint needs for PDFs, where that takes no password. Otherwise says how.
as_root=""
[ "$(id -u)" = 0 ] || as_root="sudo -n"
if command -v brew >/dev/null; then
    brew install pango && exit 0
elif command -v apt-get >/dev/null; then
    $as_root apt-get update -qq &&
        $as_root apt-get install -y -qq libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0 fonts-noto-core && exit 0
elif command -v dnf >/dev/null; then
    $as_root dnf install -y -q pango && exit 0
fi
echo "Pango is missing, so there will be no PDF. On Debian or Ubuntu:" >&2
echo "  sudo apt-get install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0" >&2
