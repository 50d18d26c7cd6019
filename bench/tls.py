"""The five manuals as real servers send them, over TLS and with gzip, against wget."""

import sys

from bench.docs import compare
from bench.support.backends import on_cluster

if __name__ == "__main__":
    sys.exit(compare(__doc__, goal=None if on_cluster() else 3.2, secure=True))
