"""The authorities are found where each system keeps them, and they serve for a proxy too."""

import shutil
import subprocess

import pytest

from applicable import about_the_core
from pushing import PATIENT, check_totals, finish
from receiver import Receiver, make_tls

pytestmark = [pytest.mark.once, about_the_core]

UNSET = dict.fromkeys(("CURL_CA_BUNDLE", "SSL_CERT_FILE", "SSL_CERT_DIR"), "")


@pytest.fixture
def environment(environment):
    return environment | PATIENT | UNSET


@pytest.fixture
def tls(tmp_path):
    return make_tls(tmp_path)


@pytest.fixture
def etc(interpreter, tmp_path):
    """What the host has for /etc. The file that libcurl was built with is not there."""
    directory = tmp_path / "etc"
    directory.mkdir()
    mount = 'mount --bind "$0" /etc && exec "$@"'
    interpreter.command[:0] = "unshare", "--mount", "sh", "-c", mount, directory
    return directory


def test_the_bundle_of_fedora_44_is_found(host, tls, etc):
    bundle = etc / "pki/ca-trust/extracted/pem/tls-ca-bundle.pem"
    bundle.parent.mkdir(parents=True)
    shutil.copy(tls.certificate["SSL_CERT_FILE"], bundle)
    with Receiver(tls=tls).listen() as server:
        finish(process := host(server, 1))
    check_totals(server, process)


def test_a_directory_serves_where_there_is_no_bundle(host, tls, etc):
    shutil.copy(tls.certificate["SSL_CERT_FILE"], etc)
    subprocess.run(["openssl", "rehash", etc], check=True)
    with Receiver(tls=tls).listen() as server:
        finish(process := host(server, 1, SSL_CERT_DIR="/etc"))
    check_totals(server, process)


def test_an_https_proxy_is_verified_by_the_same_authorities(host, receiver, tls):
    with Receiver(tls=tls).listen() as proxy:
        errors = finish(host(receiver, 1, http_proxy=proxy.url))["errors"]
        assert "certificate" in errors and not proxy.requests
        finish(process := host(receiver, 1, http_proxy=proxy.url, **tls.certificate))
    check_totals(proxy, process)
