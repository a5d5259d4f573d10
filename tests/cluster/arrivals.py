"""When each request reached the sites' host, by the kernel's clock."""

import socket
import struct
import threading
from collections import defaultdict
from itertools import pairwise

_ETH_P_IP, _SO_TIMESTAMPNS = 0x0800, 35
_TIMESPEC = struct.Struct("@ll")


class Arrivals:
    """Reads the packets that come in on this host's own interface.

    On a busy machine the server may read a request late, and by its clock the next would look early.
    """

    def __init__(self):
        self.times = defaultdict(dict)
        """By address. The inner keys name a TCP segment, so that one which is sent again counts once."""
        self._socket = socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM)
        self._socket.setsockopt(socket.SOL_SOCKET, _SO_TIMESTAMPNS, 1)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 22)
        self._socket.bind(("eth0", _ETH_P_IP))
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self):
        while True:
            packet, stamps, _, _ = self._socket.recvmsg(128, socket.CMSG_SPACE(_TIMESPEC.size))
            segment = packet[4 * (packet[0] & 15) :]
            if packet[9] == socket.IPPROTO_TCP and segment[4 * (segment[12] >> 4) :].startswith(b"GET /"):
                seconds, nanoseconds = _TIMESPEC.unpack(stamps[0][2])
                sender, address = packet[12:16], socket.inet_ntoa(packet[16:20])
                self.times[address].setdefault((sender, segment[:8]), seconds + nanoseconds / 1e9)

    def count(self):
        return sum(map(len, list(self.times.values())))

    def gaps(self):
        """Seconds between successive requests at each address."""
        by_address = [sorted(times.values()) for times in list(self.times.values())]
        return [later - earlier for times in by_address for earlier, later in pairwise(times)]
