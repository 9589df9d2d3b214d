"""A pytest plugin. A test marked `host(NAME)` skips where that host is missing, unless it is required."""

import shutil
import subprocess
from functools import cache
from importlib.util import find_spec

import pytest

from streamface_plugins.hosts import HOSTS

# The browser runs where loopback is the only network, so that it can gather no other candidate.
_SET_UP = 'ip link set lo up && ip -6 address flush dev lo && exec "$@"'
LOOPBACK_ONLY = ["unshare", "--map-root-user", "--net", "sh", "-c", _SET_UP, "sh"]


def _chromium_remedy():
    programs = all(map(shutil.which, ("chromium", "unshare", "ip")))
    if not (programs and all(map(find_spec, ("playwright", "aiohttp", "aiortc")))):
        return "install chromium and iproute2, and the Python packages playwright, aiohttp and aiortc"
    if subprocess.run([*LOOPBACK_ONLY, "true"], capture_output=True).returncode:
        return "allow this user to make network namespaces"
    return None


_REMEDIES = {name: host.remedy for name, host in HOSTS.items()} | {"chromium": _chromium_remedy}


@cache
def _remedy(name):
    return _REMEDIES[name]()


def _hosts_of(item):
    return {name for mark in item.iter_markers("host") for name in mark.args}


def pytest_addoption(parser):
    parser.addoption(
        "--require-hosts",
        type=lambda text: set(text.split(",")),
        default=set(),
        metavar="A,B",
        help=f"fail unless these hosts' tests run: {', '.join(_REMEDIES)}",
    )


def pytest_configure(config):
    config.addinivalue_line("markers", "host(*names): the test needs these hosts")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    if untested := config.option.require_hosts.difference(*map(_hosts_of, items)):
        raise pytest.UsageError(f"no test was selected for the required hosts {', '.join(sorted(untested))}")


def pytest_runtest_setup(item):
    for name in _hosts_of(item):
        if remedy := _remedy(name):
            pytest.skip(f"{name}: {remedy}")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    hosts = _hosts_of(item)
    if report.skipped and hosts and hosts <= item.config.option.require_hosts:
        report.outcome, report.longrepr = "failed", f"a required host's test was skipped: {report.longrepr}"
    return report
