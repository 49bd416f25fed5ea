"""The same as `mmsuperevents train`."""

import sys

from mmsuperevents.cli.main import main

if __name__ == '__main__':
    sys.exit(main(['train', *sys.argv[1:]]))
