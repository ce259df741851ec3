"""The signed file, the key files and the record of serials."""

import hashlib
import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st
from nacl.signing import SigningKey, VerifyKey

from edge.errors import UserError
from edge.state import StateFolder
from edge.surface.updates.checker import RateLimiter
from edge.update_report import UpdateReport
from edge.updates.keys import key_text, read_key
from edge.updates.serials import load_taken, save_taken
from edge.updates.signed_file import MAX_SERIAL, Terms, file_id, public_key_of, sign, verify

PRIVATE, OTHER = bytes(range(32)), bytes(32)
PUBLIC = public_key_of(PRIVATE)
TERMS = Terms(("face-1",), 7, "live")
SIGNED = sign(b"a model", TERMS, PRIVATE)

any_terms = st.builds(
    Terms, st.lists(st.text()).map(tuple), st.integers(1, MAX_SERIAL), st.sampled_from(["shadow", "live"])
)


@given(st.binary(), any_terms, st.integers(0, 1024))
def test_what_is_signed_comes_back_through_xmodems_padding(model, terms, padding):
    signed = sign(model, terms, PRIVATE)
    padded = signed + b"\x1a" * padding
    assert verify(padded, [public_key_of(OTHER), PUBLIC]) == (PUBLIC, terms, model)
    assert file_id(padded) == file_id(signed)


@given(st.integers(0, len(SIGNED)), st.integers(0, 70), st.binary(max_size=70))
def test_any_edit_is_refused(start, removed, added):
    edited = SIGNED[:start] + added + SIGNED[start + removed :]
    if edited.rstrip(b"\x1a") != SIGNED:
        with pytest.raises(UserError):
            verify(edited, [PUBLIC])


def test_every_flipped_bit_and_every_cut_is_refused():
    for place in range(len(SIGNED)):
        with pytest.raises(UserError, match="cut short"):
            verify(SIGNED[:place], [PUBLIC])
        for bit in range(8):
            flipped = bytearray(SIGNED)
            flipped[place] ^= 1 << bit
            with pytest.raises(UserError):
                verify(bytes(flipped), [PUBLIC])


def test_a_trusted_keys_name_on_anothers_signature_is_refused():
    forged = sign(b"a model", TERMS, OTHER).replace(public_key_of(OTHER), PUBLIC)
    with pytest.raises(UserError, match="signature is wrong"):
        verify(forged, [PUBLIC])


def test_the_layout_is_the_manuals():
    terms = b'{"gateways":["face-1"],"serial":7,"stage":"live"}'
    body = b"\x89FDSIG\r\n" + struct.pack("<III", 1, len(terms), 7) + PUBLIC + terms + b"a model"
    assert SIGNED[:-64] == body
    VerifyKey(PUBLIC).verify(b"Firedamp signed model\0" + hashlib.sha512(body).digest(), SIGNED[-64:])
    with pytest.raises(UserError, match="signature is wrong"):
        verify(body + SigningKey(PRIVATE).sign(hashlib.sha512(body).digest()).signature, [PUBLIC])


@pytest.mark.parametrize("saved_as", ["{}", "\ufeff{}\r\n", "\n  {}  \n\n"])
def test_a_key_is_read_as_editors_save_it(tmp_path, saved_as):
    (tmp_path / "k").write_bytes(saved_as.format(key_text("public", PUBLIC).strip()).encode())
    assert read_key(tmp_path / "k", "public") == PUBLIC


@pytest.mark.parametrize(
    ("text", "why"),
    [
        (key_text("private", PRIVATE), "it is a private key"),
        (key_text("public", PUBLIC).replace(" 1 ", " 2 "), "version"),
        (key_text("public", PUBLIC).replace(PUBLIC.hex()[:4], "0000"), "damaged"),
        (key_text("public", PUBLIC)[:-9], "damaged"),
        (key_text("public", PUBLIC) * 2, "several keys"),
        ("", "not a Firedamp key"),
        ("x" * 5000, "larger than"),
    ],
    ids=range(7),
)
def test_a_bad_key_file_is_named_and_not_repeated(tmp_path, text, why):
    (tmp_path / "k.pub").write_text(text)
    with pytest.raises(UserError, match=rf"k\.pub: .*{why}") as refusal:
        read_key(tmp_path / "k.pub", "public")
    assert PRIVATE.hex()[:16] not in str(refusal.value)


def test_only_trusted_keys_set_the_floor_and_one_copy_is_enough(tmp_path):
    folder = StateFolder(tmp_path)
    first = load_taken(folder).after(OTHER, 900, UpdateReport("a"), by_broker=True)
    save_taken(folder, first)
    older = folder.updates.read_bytes()
    save_taken(folder, first.after(PUBLIC, 7, UpdateReport("b"), by_broker=False))
    for spoil in (
        lambda path: path.write_bytes(older),
        lambda path: path.write_text("{"),
        type(tmp_path).unlink,
    ):
        spoil(folder.updates)
        taken = load_taken(folder)
        assert (taken.floor([PUBLIC]), taken.floor([PUBLIC, OTHER])) == (7, 900)
        assert [taken.has(each) for each in "abc"] == [True, True, False]
    (tmp_path / "updates.spare").write_text("")
    with pytest.raises(UserError, match="last serial is not known"):
        load_taken(folder)


def test_an_allowance_gives_a_burst_and_then_a_steady_rate():
    limiter = RateLimiter(at_once=5, every_s=10)
    used = []
    for now in [*range(1000, 1031), *range(5000, 5010)]:
        if not limiter.wait_s(now):
            limiter.use(now)
            used.append(now)
    assert used == [*range(1000, 1005), 1010, 1020, 1030, *range(5000, 5005)]
