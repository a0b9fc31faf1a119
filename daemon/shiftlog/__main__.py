from shiftlog.cli.main import main

raise SystemExit(main())
