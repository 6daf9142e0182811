name: Installers

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  linux:
    # The oldest runner, since the build needs a C library at least as new as its builder's.
    runs-on: ubuntu-22.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - name: Build
        run: |
          sudo apt-get update
          grep -v '^#' packaging/debian-packages.txt | xargs sudo apt-get install -y
          python dev.py build
      - name: Install and test
        run: |
          sudo apt-get install -y ./dist/covidnet_*.deb
          covidnet self-test
      - uses: actions/upload-artifact@v4
        with:
          name: linux
          path: |
            dist/*.deb
            dist/*.tar.gz

  windows:
    runs-on: windows-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - run: choco install nsis --no-progress -y
      - run: python dev.py build
      - name: Install, test and uninstall
        run: |
          $program = "$env:LOCALAPPDATA\Programs\COVIDNet"
          Start-Process (Get-Item dist\*-setup.exe).FullName /S -Wait
          & "$program\covidnet.exe" self-test
          if ($LASTEXITCODE) { exit 1 }
          Start-Process "$program\uninstall.exe" /S -Wait
          if (Test-Path "$program\covidnet.exe") { exit 1 }
      - uses: actions/upload-artifact@v4
        with:
          name: windows
          path: dist/*-setup.exe
