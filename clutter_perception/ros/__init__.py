"""The nodes and their message conversion. No other folder imports ROS."""

import os

# After a call, a distribution's OpenBLAS keeps a thread spinning for longer than a frame lasts, which costs a whole
# core. It reads this, the log2 of the cycles to spin, when NumPy is first imported.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
