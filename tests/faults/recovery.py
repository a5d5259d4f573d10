"""How long a killed worker's URLs stand still."""

import time

from tests.faults.rig import QUICK
from tests.support.processes import wait_until


def seconds_until_moving(rig, web):
    """Kill a worker that holds every seed, and time the last of them to be asked for again."""

    def asked():
        return [hit for hit in web.site.hits if hit.path == "/0"]

    web.allowance = 0
    first = rig.start("worker")
    rig.run("enqueue", *web.seeds, *QUICK)
    wait_until(lambda: len(asked()) == len(web.seeds))
    rig.wait_for(rig.start("worker"))
    first.kill()
    killed_at = time.monotonic()
    wait_until(lambda: len(asked()) == 2 * len(web.seeds))
    return asked()[-1].at - killed_at
