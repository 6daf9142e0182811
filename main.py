"""Opens the window, or runs a command: `python main.py --help`."""

from covidnet_gui.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
