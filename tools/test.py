"""The same as `mmsuperevents test`."""

import sys

from mmsuperevents.cli.main import main

if __name__ == '__main__':
    sys.exit(main(['test', *sys.argv[1:]]))
