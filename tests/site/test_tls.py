"""Old and private TLS set-ups that curl accepts, with the certificate still verified."""

import asyncio
import datetime
import hashlib
import ssl
import threading
import time
from ipaddress import ip_address

import pytest
import trustme
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from crawler.fetch import pool
from crawler.fetch.network import NetworkTransport
from crawler.fetch.tls import tls_context
from tests.support.network import failure_of, get, on_both_loops, proxy_to, raw
from tests.support.processes import wait_until
from tests.support.site import Reply, Site, held


@pytest.fixture(autouse=True)
def trust(tmp_path, monkeypatch):
    """`trust(pem)` makes that the only bundle of authorities."""

    def only(pem):
        (tmp_path / "ca.pem").write_bytes(pem)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        tls_context.cache_clear()

    monkeypatch.delenv("SSL_CERT_DIR", raising=False)
    yield only
    tls_context.cache_clear()


def server_context(authority, **kind):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1", **kind).configure_cert(context)
    return context


async def page_from(context):
    with Site(context) as site:
        site["/"] = Reply("page")
        async with NetworkTransport() as transport:
            return (await get(transport, site.url())).body


async def test_tls_1_2_with_only_rsa_key_exchange(trust):
    authority = trustme.CA()
    context = server_context(authority, key_type=trustme.KeyType.RSA)
    context.maximum_version = ssl.TLSVersion.TLSv1_2
    context.set_ciphers("AES128-GCM-SHA256")
    trust(authority.cert_pem.bytes())
    assert await page_from(context) == b"page"
    trust(trustme.CA().cert_pem.bytes())
    with Site(context) as site:
        async with NetworkTransport() as transport:
            assert "is not trusted" in (await failure_of(transport, site.url())).reason


def bare_certificate(name, key, issuer_key, extension):
    today = datetime.datetime.now(datetime.UTC)
    builder = x509.CertificateBuilder(
        issuer_name=x509.Name.from_rfc4514_string("CN=root"),
        subject_name=x509.Name.from_rfc4514_string(f"CN={name}"),
        public_key=key.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=today - datetime.timedelta(1),
        not_valid_after=today + datetime.timedelta(1),
    )
    certificate = builder.add_extension(extension, critical=False).sign(issuer_key, hashes.SHA256())
    return certificate.public_bytes(serialization.Encoding.PEM)


async def test_a_chain_without_key_identifiers(trust, tmp_path, monkeypatch):
    root_key, key = ec.generate_private_key(ec.SECP256R1()), ec.generate_private_key(ec.SECP256R1())
    names = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
    private = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    (tmp_path / "site.pem").write_bytes(private + bare_certificate("site", key, root_key, names))
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(tmp_path / "site.pem")

    def as_from_python_3_13(create=ssl.create_default_context, **locations):
        strict = create(**locations)
        strict.verify_flags |= ssl.VERIFY_X509_STRICT
        return strict

    monkeypatch.setattr(ssl, "create_default_context", as_from_python_3_13)
    trust(bare_certificate("root", root_key, root_key, x509.BasicConstraints(ca=True, path_length=None)))
    assert await page_from(context) == b"page"


def name_in_a_ca_folder(authority):
    """OpenSSL finds a certificate by a hash of its subject in lower case, without the outer header."""
    subject = x509.load_pem_x509_certificate(authority.cert_pem.bytes()).subject
    lower = x509.Name([x509.NameAttribute(part.oid, part.value.lower()) for part in subject])
    digest = hashlib.sha1(lower.public_bytes()[2:]).digest()
    return f"{int.from_bytes(digest[:4], 'little'):08x}.0"


async def test_a_ca_folder_counts_beside_a_ca_file(trust, tmp_path, monkeypatch):
    in_file, in_folder = trustme.CA(), trustme.CA()
    in_folder.cert_pem.write_to_path(tmp_path / name_in_a_ca_folder(in_folder))
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))
    trust(in_file.cert_pem.bytes())
    assert await page_from(server_context(in_file)) == await page_from(server_context(in_folder)) == b"page"


@on_both_loops
async def test_a_long_body_without_framing_arrives_whole_directly_and_through_a_tls_proxy(trust):
    authority, body = trustme.CA(), bytes(range(256)) * 20_000
    trust(authority.cert_pem.bytes())
    with Site(server_context(authority)) as site, Site(server_context(authority)) as proxy:
        site["/"] = raw(b"HTTP/1.1 200 OK\r\n\r\n" + body)
        proxy.fallback = proxy_to(int(site.url("").rpartition(":")[2]))
        async with NetworkTransport() as transport:
            assert (await get(transport, site.url())).body == body
            assert (await get(transport, site.url(), proxy=proxy.url(""))).body == body
    assert [hit.method for hit in proxy.hits] == ["CONNECT"]


@pytest.mark.parametrize(
    ("cpu_clock", "connections"), [(time.monotonic, 1), (lambda: 0, 3)], ids=["busy", "idle"]
)
async def test_only_a_busy_worker_waits_for_a_connection_to_spare_a_handshake(
    trust, monkeypatch, cpu_clock, connections
):
    authority, release = trustme.CA(), threading.Event()
    trust(authority.cert_pem.bytes())
    monkeypatch.setattr(time, "thread_time", cpu_clock)
    monkeypatch.setattr(pool, "_LONGEST_WAIT_SECONDS", 60)
    with Site(server_context(authority)) as site:
        site.fallback = held(release, Reply("page"))
        async with NetworkTransport() as transport:
            requests = asyncio.gather(*(get(transport, site.url(f"/{number}")) for number in range(3)))
            await asyncio.to_thread(wait_until, lambda: len(site.hits) >= connections)
            release.set()
            assert [fetched.body for fetched in await requests] == [b"page"] * 3
    assert len({hit.writer for hit in site.hits}) == connections
