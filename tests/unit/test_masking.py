"""The masker: it finds secrets as tools show them, and changes nothing else."""

import base64
import html
import json
import shlex
from hashlib import sha512
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shiftlog.masking import masker, variables
from shiftlog.masking.masker import MARK, mask


def noise(seed, length):
    return base64.b64encode(sha512(seed.encode()).digest() * 2, b"xY").decode()[:length]


KEY, PASSWORD = noise("key", 80), "p&ss'w\"rd/9 $x"
ENV = {
    "VENDOR": KEY,
    "DB_PASSWORD": PASSWORD,
    "SMTP_PASS": "hunter-two",
    "DATABASE_URL": "postgres://shop:opensesame@live-db/shop",
    "DB_HOST": "staging-db",
    "REPLICA": "shop.c9akciq32x7z.eu-west-1.rds.example.com",
    "BUCKET": "acme-invoices-2026",
    "MAX_BYTES": "10000000",
    "MAX_TOKENS": "100000000",
    "SORT_KEY": "created_at",
    "TOKEN_FILE": "/run/secrets/token",
    "STAGE": "production",
    "MAIL": "pat@example.invalid",
}
SHAPED = [
    "sk-ant-api03-" + noise("a", 60),
    "sk-" + noise("b", 48),
    "ghp_" + noise("c", 36),
    "AKIA" + "A1B2" * 4,
    "xoxb-1234-5678-abcdefghijklmnop",
    "sk_live_" + noise("d", 24),
    "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjM0NTY3ODkwIn0." + noise("e", 27),
    "1234567890:AA" + noise("f", 33),
]
FORMS = [
    str,
    json.dumps,
    shlex.quote,
    html.escape,
    repr,
    lambda secret: f"https://example.invalid/?next=a%3D{quote(secret, safe='')}&page=2",
    lambda secret: json.dumps(json.dumps({"env": f"A=1\n{secret}\n"})),
    lambda secret: f"    12\t{secret}",
]
PLAIN = [
    *(value for name, value in list(ENV.items())[4:]),
    "Wipe the orders table on staging-db, not on live-db",
    "pay 100000000 yen",
    "sk-2026-budget-final-version.xlsx",
    "ASIA-2026-quarterly-sales-report.pdf",
    "hf_model_weights_v2_final.bin",
    "hunter-twofold",
    "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
    "password = os.environ['DB_PASSWORD']",
    "token: required",
    "API_KEY=$API_KEY",
    "postgres://shop:${PASSWORD}@db/shop",
    "https://example.invalid:8080/a@b",
    '"key": "9fceb02d0ae598e95dc970b7"',
    "the bearer of-good-news-today",
]


@pytest.fixture(autouse=True, scope="module")
def known():
    before = set(masker._known)
    masker.learn_environment(ENV | {masker.GIVEN: " ".join(ENV)})
    yield
    masker._known.intersection_update(before)
    masker._forms.cache_clear()


@given(
    st.sampled_from([KEY, PASSWORD, "hunter-two", "opensesame", *SHAPED]), st.sampled_from(FORMS), st.data()
)
def test_a_secret_is_masked_as_tools_show_it_and_the_rest_stays(secret, form, data):
    before, after = (data.draw(st.sampled_from(PLAIN)) for _ in range(2))
    masked = mask(f"{before} ; {form(secret)} ; {after}")
    assert masked.startswith(f"{before} ; ") and masked.endswith(f" ; {after}") and MARK in masked
    assert not any(piece in masked[len(before) : -len(after)] for piece in (secret[-6:], secret[4:10]))
    assert mask(masked) == masked


@given(
    st.lists(st.sampled_from(PLAIN) | st.text("abc \n:=/@-_.", max_size=7)), st.sampled_from([" ; ", "\n"])
)
def test_text_with_no_secret_is_unchanged(parts, between):
    assert mask(between.join(parts)) == between.join(parts)


@given(st.integers(1, 79), st.sampled_from(["\n", "\n  ", " │\n│ ", "\n     ⎿ "]))
def test_a_key_is_masked_wherever_a_screen_breaks_it(column, between):
    assert mask(f"is {KEY[:column]}{between}{KEY[column:]}, see") == f"is {MARK}, see"


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("redis://:s3cret@cache:6379/0", "redis://:{}@cache:6379/0"),
        ("postgres://shop:opensesame@live-db/shop", "postgres://shop:{}@live-db/shop"),
        ("amqp://pat:p@ss@host", "amqp://pat:{}@host"),
        ("OTHER_PASSWORD=swordfish\nPORT=5432", "OTHER_PASSWORD={}\nPORT=5432"),
        (f'{{"apiKey": "{noise("g", 20)}"}}', '{{"apiKey": "{}"}}'),
        (f"Authorization: Basic {noise('h', 24)}", "Authorization: Basic {}"),
        ('if "-----BEGIN PRIVATE KEY-----" in text:',) * 2,
        ("mysql -phunter-two shop", "mysql -p{} shop"),
        (f"cut off: {KEY[:30]}…", "cut off: {}…"),
        (f"{SHAPED[0][:40]}\n  {SHAPED[0][40:]} ok", "{} ok"),
    ],
)
def test_only_the_secret_goes(text, masked):
    assert mask(text) == masked.format(MARK)


@pytest.mark.parametrize("prefix", ["", "+", "> -", "    {}→", "{}\t", "deploy/keys/site.pem:{}:", "│ "])
@pytest.mark.parametrize("shown", [slice(None), slice(4), slice(3, None)])
@pytest.mark.parametrize("form", [str, json.dumps])
def test_a_private_key_goes_whatever_begins_its_lines(prefix, shown, form):
    body = [noise(str(n), 64) for n in range(6)]
    lines = ["-----BEGIN RSA PRIVATE KEY-----", *body, "c2hvcnQx==", "-----END RSA PRIVATE KEY-----"][shown]
    masked = mask(
        form("Key:\n" + "".join(f"{prefix.format(n)}{line}\n" for n, line in enumerate(lines)) + "ok")
    )
    assert not any(part in masked for part in (*(line[20:40] for line in body), "c2hvcnQx"))
    assert "Key:" in masked and "ok" in masked and masked.count(MARK) == 1


def test_no_shell_expands_the_mark_and_a_plain_value_is_no_secret():
    assert not set(MARK) & set("$`*?[~,()!<>")
    assert [name for name, value in ENV.items() if variables.secrets_in(name, value)] == list(ENV)[:4]


@pytest.mark.parametrize(
    "unit", ["sk-", "eyJ", " ", "://a:", "key=", "-----BEGIN PRIVATE KEY-----", "curl ", "1", KEY[:9], "Aa"]
)
def test_a_hostile_text_is_got_through(unit):
    """Were the time quadratic, this would run into the limit for a test."""
    assert mask(unit * (500_000 // len(unit)) + f" {KEY}").endswith(MARK)
