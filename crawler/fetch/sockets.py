"""How many sockets this process can spare."""

import resource

_UNLIMITED = 2**20


def socket_share() -> int:
    """A quarter of the limit on open files.

    Requests under way may use one such share, and idle connections another. The rest is for Redis, the
    output files and, in a library call, the program itself.
    """
    limit, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return _UNLIMITED if limit == resource.RLIM_INFINITY else max(limit // 4, 1)
