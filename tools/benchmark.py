"""The same as `mmsuperevents benchmark`."""

import sys

from mmsuperevents.cli.main import main

if __name__ == '__main__':
    sys.exit(main(['benchmark', *sys.argv[1:]]))
