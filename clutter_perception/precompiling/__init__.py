"""The first start: compile the kernels that a feature will call, on several cores.

numba compiles a kernel when it is first called, so one after another. `signatures.json` records those calls, which lets
worker processes compile them side by side. A call that it lacks is still compiled when it is made.
"""

from .pool import precompile

__all__ = ["precompile"]
