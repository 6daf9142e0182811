#!/usr/bin/env bash
# Builds the Windows installer on Debian, installs it under Wine over a store that 1.1.0 wrote, and
# checks it.
#   packaging/wine.sh FILM COUGH [PREVIOUS]
# PREVIOUS is an earlier release's installer, or a commit to build one from. It is installed first.
# Needs micromamba, and Debian's wine, wine64, nsis, binutils-mingw-w64-x86-64 and fonts-dejavu-core.
set -euo pipefail
film=$(realpath "$1") cough=$(realpath "$2") previous=${3:-}
[ ! -f "$previous" ] || previous=$(realpath "$previous")
cd "$(dirname "$0")/.."
repository=$PWD
work_directory=$repository/build/wine
python_directory=$work_directory/python
export WINEPREFIX=$work_directory/prefix WINEDEBUG=-all
export WINEDLLOVERRIDES='ucrtbase=n,b;mscoree,mshtml,wbemprox='

# Python under Wine needs pipes for its standard streams.
run_in_wine() { true | wine "$@" 2>&1 | cat; }

read_version() { sed -n 's/^__version__ = "\(.*\)"/\1/p' "$1/covidnet_gui/__init__.py"; }

# Installs the Windows wheels of the project in directory $1.
install_dependencies() {
    python3 -c 'import dev, sys; dev.run_uv(*sys.argv[1:])' pip install --quiet --directory "$1" \
        --python-platform windows --python-version 3.14 --only-binary :all: \
        --target "$python_directory/Lib/site-packages" --requirements pyproject.toml --extra build
}

create_prefix() {
    local windows=$WINEPREFIX/drive_c/windows icu
    rm -rf "$work_directory"
    mkdir -p "$work_directory"
    micromamba create -q -y -p "$python_directory" --platform win-64 -c conda-forge python=3.14 icu
    install_dependencies "$repository"
    wine winecfg -v win10
    cp /usr/share/fonts/truetype/dejavu/DejaVuSans*.ttf "$windows/Fonts"

    # Windows has these libraries and Wine lacks them. They go into the prefix, not the installer.
    cp "$python_directory/ucrtbase.dll" "$windows/system32"
    # For cryptography, whose Rust runtime imports ProcessPrng.
    printf 'EXPORTS\nProcessPrng=advapi32.SystemFunction036\n' >"$work_directory/bcryptprimitives.def"
    x86_64-w64-mingw32-ld -shared -e 0 -o "$windows/system32/bcryptprimitives.dll" \
        "$work_directory/bcryptprimitives.def"
    icu=$(basename "$python_directory"/Library/bin/icuuc[0-9]*.dll .dll)
    {
        echo EXPORTS
        x86_64-w64-mingw32-objdump -p "$python_directory/Lib/site-packages/PySide6/Qt6Core.dll" |
            grep -oE '\b(ucnv|UCNV)_\w+' | sort -u | sed "s/.*/&=$icu.&_${icu#icuuc}/"
    } >"$work_directory/icuuc.def"
    x86_64-w64-mingw32-ld -shared -e 0 -o "$windows/system32/icuuc.dll" "$work_directory/icuuc.def"
    cp "$python_directory"/Library/bin/icu{uc,dt}"${icu#icuuc}".dll "$windows/system32"
    rm "$python_directory"/Library/bin/icu*.dll
    touch "$work_directory/ready"
}

# Builds the installer of the source tree in directory $1, into its dist/.
build_installer() {
    install_dependencies "$1"
    (
        cd "$1"
        WINEPATH=$(winepath -w "$python_directory/Library/bin") \
            run_in_wine "$python_directory/python.exe" packaging/build.py --folder-only
        makensis -V2 -DAMD64 "-DVERSION=$(read_version .)" packaging/installer.nsi
    )
}

[ -e "$work_directory/ready" ] || create_prefix

# A copy, so that the Linux build in dist/ is not replaced.
source_directory=$work_directory/source
rm -rf "$source_directory"
mkdir -p "$source_directory" dist
cp -r assets covidnet_gui docs models packaging build.spec main.py pyproject.toml LICENSE README.md \
    "$source_directory"
build_installer "$source_directory"
version=$(read_version .)
installer=dist/COVIDNet-$version-setup.exe
mv "$source_directory/$installer" dist

if [ -n "$previous" ] && [ ! -f "$previous" ]; then
    previous_source=$work_directory/$(git rev-parse "$previous^{commit}")
    mkdir -p "$previous_source"
    git archive "$previous" | tar -x -C "$previous_source"
    previous=$previous_source/dist/COVIDNet-$(read_version "$previous_source")-setup.exe
    [ -f "$previous" ] || build_installer "$previous_source"
fi

local_app_data=$WINEPREFIX/drive_c/users/$(id -un)/AppData/Local
program_directory=$local_app_data/Programs/COVIDNet
data_directory=$local_app_data/COVIDNet
output_directory=build/wine/output
run_covidnet() { run_in_wine "$program_directory/covidnet.exe" "$@" -platform offscreen; }
rm -rf "$data_directory" "$output_directory"
mkdir -p "$data_directory" "$output_directory"
cp assets/self-test/format-1.sqlite "$data_directory/cases.sqlite"

run_in_wine "${previous:-$installer}" /S
run_covidnet --version
touch "$program_directory/_internal/obsolete"
run_in_wine "$installer" /S
[ ! -e "$program_directory/_internal/obsolete" ]
run_covidnet --version | grep -F "COVIDNet $version"
run_covidnet export --out "$output_directory/visits.jsonl"
[ "$(grep -c '"outcome"' "$output_directory/visits.jsonl")" = 8 ]
echo "All 8 cases of store format 1 were migrated."

run_covidnet self-test
run_covidnet analyze --xray "$film" --cough "$cough" \
    --report "$output_directory/report.pdf" --dicom-out "$output_directory/dicom"
run_in_wine "$program_directory/uninstall.exe" /S
wineserver --wait
[ ! -e "$program_directory" ]
[ -s "$data_directory/cases.sqlite" ]
echo "$installer upgrades, runs and uninstalls under Wine, and keeps the store."
