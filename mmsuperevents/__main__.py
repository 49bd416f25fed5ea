from mmsuperevents.cli.main import main

raise SystemExit(main())
