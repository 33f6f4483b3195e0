import re

import pytest

from copydesk.sources.web.urls import redacted, refusal, web_url

PUBLIC = ["93.184.216.34", "2606:2800:220:1::1", "::ffff:93.184.216.34", "64:ff9b::5db8:d822"]
PRIVATE = [
    *["127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1", "224.0.0.1"],
    *["::1", "::", "fe80::1%eth0", "fd00::1", "fec0::1", "ff0e::1"],
    *["::ffff:127.0.0.1", "::127.0.0.1", "2002:a01:203::", "64:ff9b::a01:203"],
]


@pytest.mark.parametrize("address", PUBLIC)
def test_a_global_address_may_be_reached(address):
    assert refusal("https://site.test/", [address], []) is None


@pytest.mark.parametrize("address", PRIVATE)
def test_one_private_address_refuses_the_host(address):
    assert "--allow-host site.test" in refusal("https://site.test/", [PUBLIC[0], address], [])


@pytest.mark.parametrize(
    ("url", "allowed", "passes"),
    [
        ("http://wiki.test:8080/a", "Wiki.Test", True),
        ("http://wiki.test:8080/a", "wiki.test:8080", True),
        ("http://[::1]:8080/a", "::1", True),
        ("http://wiki.test:9090/a", "wiki.test:8080", False),
        ("http://sub.wiki.test/a", "wiki.test", False),
        ("http://wiki.test@other.test/a", "wiki.test", False),
    ],
)
def test_only_the_named_host_is_allowed(url, allowed, passes):
    assert (refusal(url, ["10.0.0.1"], [allowed]) is None) == passes


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("https://me:p@ss@site.test/a?page=2&access_token=abc#top", "https://…@site.test/a?page=2&…"),
        ("https://site.test/@me/post?id=41&utm_source=feed", "https://site.test/@me/post?id=41"),
        ("https://site.test?to=me@mail.test", "https://site.test?…"),
        ("https://site.test/?abc", "https://site.test/?…"),
        ("me:secret@site.test/a", "…@site.test/a"),
    ],
)
def test_a_redacted_url_has_no_secrets(url, expected):
    assert re.sub("(?<=…)[0-9a-f]{6}$", "", redacted(url)) == expected
    assert redacted(redacted(url)) == redacted(url)


@pytest.mark.parametrize("value", ["/posts/a", "javascript:alert(1)", "https://a.test/\x1b[0m", None, 3])
def test_only_an_absolute_web_url_is_one(value):
    assert web_url(value) is None
