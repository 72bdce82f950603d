"""What every layer shares: errors, kinds of column, threads, compiled kernels and safe writing."""

import os

FIRST_PROCESS = os.getpid()  # the one that imported tablebayes; any other is a fork of it
