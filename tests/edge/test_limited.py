"""The reader that every small file of the gateway goes through."""

import json
import os
from typing import Any

import msgspec
import pytest

from edge.errors import UserError
from edge.limited import KB, MAX_NESTING, Versioned, decode_json, read_json, read_limited


def test_a_file_is_read_up_to_its_limit_and_no_further(tmp_path):
    path = tmp_path / "a.json"
    path.write_bytes(b"x" * KB)
    assert read_limited(path, KB) == b"x" * KB
    path.write_bytes(b"x" * (KB + 1))
    with pytest.raises(UserError, match=r"a\.json: .* limit of 1 kB; check the path"):
        read_limited(path, KB)


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir, lambda path: path.symlink_to("/dev/zero")])
def test_only_an_ordinary_file_is_opened(tmp_path, make):
    make(tmp_path / "a.json")
    with pytest.raises(UserError, match=r"a\.json: .*not a file"):
        read_json(tmp_path / "a.json", Versioned, KB)


def test_a_missing_file_is_left_to_the_caller(tmp_path):
    with pytest.raises(FileNotFoundError):
        read_json(tmp_path / "a.json", Versioned, KB)


def test_an_unknown_version_is_named_whatever_else_has_changed(tmp_path):
    (tmp_path / "a.json").write_text('{"version": 99, "other": []}')
    with pytest.raises(UserError, match=r"a\.json: .*version, 99.*upgrade Firedamp"):
        read_json(tmp_path / "a.json", dict[str, int], KB, versions=[1, 2])


@pytest.mark.parametrize(("opening", "closing"), [("[", "]"), ('{"]\\"}":', "}"), ('["\\\\",', "]")])
def test_nesting_is_limited_and_brackets_in_strings_do_not_count(opening, closing):
    text = opening * MAX_NESTING + '"[[{{"' + closing * MAX_NESTING
    assert decode_json(text, Any) == json.loads(text)
    with pytest.raises(msgspec.DecodeError, match="limit of 32 levels"):
        decode_json(f"[{text}]", Any)


@pytest.mark.parametrize("data", [b"", b'"\xff"', b"9" * 5000, b"1e999", b'"' * 999])
def test_every_refusal_is_of_one_kind(data):
    with pytest.raises(msgspec.DecodeError):
        decode_json(data, Any)
