#!/usr/bin/env bash
# The part of check_deb.sh that runs inside the chroot. $1 is the expected version.
set -euo pipefail
[ "$0" = /check/check_installation.sh ] || { echo "Run check_deb.sh instead." >&2 && exit 2; }
export DEBIAN_FRONTEND=noninteractive HOME=/check/home LANG=C.UTF-8
cd /check
data_directory=$HOME/.local/share/COVIDNet

install_packages() { apt-get install -y -qq --no-install-recommends "$@" >/dev/null; }

stop_jobs() { kill $(jobs -p) 2>/dev/null || true; }

wait_until() {
    local deadline=$((SECONDS + 600))
    until "$@"; do
        ((SECONDS < deadline)) || { echo "Timed out: $*" >&2 && return 1; }
        sleep 2
    done
}

count_results() {
    covidnet export --out visits.jsonl >/dev/null 2>&1
    grep -c '"outcome"' visits.jsonl
}

has_result_count() { [ "$(count_results)" = "$1" ]; }

# Opens the film and the cough in the window, and closes it once the command "$@" succeeds.
run_window_until() {
    covidnet /check/film /check/cough &
    local window_pid=$!
    timeout 600 xdotool search --sync --name COVIDNet >/dev/null
    wait_until "$@"
    kill $window_pid
    wait $window_pid || true
}

check_node() {
    ip link set lo up
    covidnet serve --port 11112 --ae-title COVIDNET --allow CHECK &
    wait_until echoscu -q -aet CHECK -aec COVIDNET 127.0.0.1 11112
    storescu -aet CHECK -aec COVIDNET 127.0.0.1 11112 ramp-plain.dcm
    wait_until has_result_count "$1"
    kill $!
    wait $!
}

apt-get update -qq
# Without the packages of an earlier run, a missing dependency shows.
dpkg-query -W -f '${Package}\n' | sed -nE '/^(covidnet|xvfb|xdotool|dcmtk)$/p' |
    xargs -r apt-get purge -y -qq --autoremove >/dev/null
install_packages ./current.deb
if command -v python3; then exit 1; fi
if find /opt/covidnet -name '*.so*' -type f -print0 |
    LD_LIBRARY_PATH=/opt/covidnet/_internal xargs -0 ldd 2>/dev/null | grep 'not found'; then exit 1; fi
covidnet self-test
covidnet analyze --xray film --cough cough --report report.pdf --dicom-out dicom
[ -s report.pdf ]
[ "$(find dicom -name '*.dcm' | wc -l)" = 3 ]

install_packages xvfb xdotool dcmtk iproute2
Xvfb -displayfd 3 3>display 2>/dev/null &
trap stop_jobs EXIT
wait_until test -s display
DISPLAY=:$(cat display)
export DISPLAY

mkdir -p "$data_directory"
cp format-1.sqlite "$data_directory/cases.sqlite"
visit_count=8
if [ -e previous.deb ]; then
    install_packages --allow-downgrades ./previous.deb
    covidnet --version
    run_window_until grep -qa /check/film "$data_directory/cases.sqlite"
    visit_count=$((visit_count + 1))
    install_packages ./current.deb
fi
[ "$(covidnet --version)" = "COVIDNet $1" ]
has_result_count $visit_count
grep -q 'Test One' visits.jsonl
echo "All $visit_count cases of store format 1 were migrated."

run_window_until has_result_count $((visit_count + 1))
echo "The window stored a visit."

# A private network namespace, so that the fixed port is free.
export -f stop_jobs check_node wait_until has_result_count count_results
unshare --net bash -euo pipefail -c \
    "trap stop_jobs EXIT; check_node $((visit_count + 2))"
echo "The DICOM node received and stored a film."

apt-get purge -y -qq covidnet >/dev/null
[ ! -e /opt/covidnet ]
[ -s "$data_directory/cases.sqlite" ]
echo "Uninstalling kept the store."
