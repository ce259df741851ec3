"""The signed file, which holds a model and says who may take it. docs/updates.md has its layout.

PyNaCl is imported only to sign or verify, so the daemon never loads it.
"""

import hashlib
import struct
from collections.abc import Collection
from types import ModuleType
from typing import Annotated, NamedTuple

import msgspec

from edge.errors import UserError, install_hint
from edge.limited import MB, decode_json
from edge.update_report import Stage
from edge.updates.keys import key_name

MAGIC = b"\x89FDSIG\r\n"
VERSION = 1
CONTEXT = b"Firedamp signed model\0"  # so that a signature made for another purpose is never valid here
PREAMBLE = struct.Struct("<8sIII32s")  # magic, version, lengths of the terms and the model, public key
SIGNATURE_BYTES = 64
MAX_WRAPPING_BYTES = 1 * MB  # all but the model
MAX_SERIAL = 2**53 - 1  # every reader of JSON keeps it exact
PADDING = b"\x1a"  # XMODEM fills its last block with it
SUFFIX = ".signed"
NO_NACL = install_hint("PyNaCl", "updates")


class Terms(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What the signer allows. With no names, it is for the console of any gateway that trusts the key."""

    gateways: tuple[str, ...]
    serial: Annotated[int, msgspec.Meta(ge=1, le=MAX_SERIAL)]
    stage: Stage


class Verified(NamedTuple):
    """The contents of a file whose signature is good. The model has not been parsed."""

    key: bytes
    terms: Terms
    model: bytes


def is_signed(data: bytes) -> bool:
    """Say whether the data claims to be a signed file."""
    return data.startswith(MAGIC)


def file_id(data: bytes) -> str:
    """Return a short hash that names a file or a message, whether or not it is valid."""
    return hashlib.sha256(data.rstrip(PADDING)).hexdigest()[:16]


def public_key_of(private_key: bytes) -> bytes:
    return bytes(_signing().SigningKey(private_key).verify_key)


def sign(model: bytes, terms: Terms, private_key: bytes) -> bytes:
    """Return the bytes of a signed file."""
    signer = _signing().SigningKey(private_key)
    encoded = msgspec.json.encode(terms)
    if PREAMBLE.size + len(encoded) + SIGNATURE_BYTES > MAX_WRAPPING_BYTES:
        raise UserError("there are too many gateways for one file; sign for some of them at a time")
    body = PREAMBLE.pack(MAGIC, VERSION, len(encoded), len(model), bytes(signer.verify_key)) + encoded + model
    return body + signer.sign(_signed_text(body)).signature


def verify(data: bytes, trusted: Collection[bytes]) -> Verified:
    """Return what a signed file holds, or raise UserError. Only its preamble is read before the signature is."""
    if not MAGIC.startswith(data[: len(MAGIC)]):
        raise UserError("it is not signed, and this gateway takes only signed models; use edge-train sign")
    if len(data) < PREAMBLE.size:
        raise UserError("it is cut short; send it again")
    _, version, terms_bytes, model_bytes, key = PREAMBLE.unpack_from(data)
    if version != VERSION:
        raise UserError(
            f"this Firedamp does not know its version, {version}; upgrade Firedamp, or send it again"
        )
    model_at = PREAMBLE.size + terms_bytes
    signature_at = model_at + model_bytes
    end = signature_at + SIGNATURE_BYTES
    if len(data) < end:
        raise UserError("it is cut short; send it again")
    if key not in trusted:
        raise UserError(
            f"its key, {key_name(key)}, is not trusted here; sign it with a key that [updates] names"
        )
    if data[end:].strip(PADDING) or not _is_good(key, data[:signature_at], data[signature_at:end]):
        raise UserError("it was altered after it was signed, so its signature is wrong; send it again")
    try:
        terms = decode_json(data[PREAMBLE.size : model_at], Terms)
    except msgspec.DecodeError as error:
        raise UserError(f"this Firedamp cannot read its terms ({error}); upgrade Firedamp") from None
    return Verified(key, terms, data[model_at:signature_at])


def _is_good(key: bytes, body: bytes, signature: bytes) -> bool:
    verifier = _signing().VerifyKey(key)
    from nacl.exceptions import BadSignatureError

    try:
        verifier.verify(_signed_text(body), signature)
    except BadSignatureError:
        return False
    return True


def _signed_text(body: bytes) -> bytes:
    return CONTEXT + hashlib.sha512(body).digest()  # PyNaCl would make several copies of a whole model


def _signing() -> ModuleType:
    try:
        import nacl.signing
    except ImportError:
        raise UserError(NO_NACL) from None
    return nacl.signing
