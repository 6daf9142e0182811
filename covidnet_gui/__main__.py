from covidnet_gui.cli import main

raise SystemExit(main())
