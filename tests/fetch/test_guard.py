import pytest

from crawler.fetch.guard import PrivateAddress, is_loopback, is_public

PRIVATE_V4 = """0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 127.0.0.1 127.255.0.9 169.254.0.7 172.16.0.1
172.31.255.255 192.0.0.100 192.0.2.1
192.168.1.1 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 168.63.129.16"""
PRIVATE_V6 = """:: ::1 fe80::1 fe80::1%eth0 fc00::1 fd12::1 fec0::1 ff02::1 ff0e::1 2001:db8::1 3fff::1
2001::1 64:ff9b:1::1 ::ffff:0:7f00:1 100::1 2002:7f00:1:: 2002:a00:1::1"""
CARRIERS = ["", "::ffff:", "::", "64:ff9b::"]


@pytest.mark.parametrize("prefix", CARRIERS)
def test_an_ipv4_address_is_judged_the_same_inside_ipv6(prefix):
    assert [address for address in PRIVATE_V4.split() if is_public(prefix + address)] == []
    assert all(is_public(prefix + address) for address in ("8.8.8.8", "172.32.0.1", "100.128.0.1"))


def test_ipv6():
    assert [address for address in PRIVATE_V6.split() if is_public(address)] == []
    assert is_public("2606:4700::1111")
    assert is_public("2002:808:808::1")


def test_loopback():
    for host in ("localhost", "LocalHost.", "a.localhost", "127.0.0.1", "127.9.9.9", "::1", "::ffff:7f00:1"):
        assert is_loopback(host), host
    for host in (
        "",
        "notlocalhost",
        "localhost.example.com",
        "127.0.0.1.example.com",
        "10.0.0.1",
        "::",
        "a1",
    ):
        assert not is_loopback(host), host


def test_a_refusal_names_the_remedy_and_is_no_network_fault():
    refusal = PrivateAddress("10.0.0.1")
    assert not isinstance(refusal, OSError)
    assert "10.0.0.1" in str(refusal)
    assert "`allow_private_addresses`" in str(refusal)
