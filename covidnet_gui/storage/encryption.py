"""Streaming encryption of a backup with a passphrase: Argon2id, then AES-256-GCM in chunks.

A chunk's nonce is its index and a final-chunk flag (the STREAM construction), so reordering and
truncation are detected. Chunk 0 is empty, which tells a wrong passphrase from a damaged file.
"""

import os
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO
from unicodedata import normalize

from covidnet_gui.messages.translation import _
from covidnet_gui.storage.errors import PassphraseError, StoreAccessError, StoreProblem

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

MAGIC = b"COVIDNet-encrypted"
CHUNK_BYTES = 1024**2
_VERSION = b"\x01"  # fixes the chunk size and the key derivation's parameters
_SALT_BYTES = 16
_TAG_BYTES = 16


def is_encrypted(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(MAGIC)) == MAGIC


def encrypt_stream(source: BinaryIO, target: BinaryIO, passphrase: str) -> None:
    salt = os.urandom(_SALT_BYTES)
    cipher = _create_cipher(passphrase, salt)
    target.write(MAGIC + _VERSION + salt + cipher.encrypt(_build_nonce(0, False), b"", None))
    for index in count(1):
        chunk = source.read(CHUNK_BYTES)
        is_final = len(chunk) < CHUNK_BYTES
        target.write(cipher.encrypt(_build_nonce(index, is_final), chunk, None))
        if is_final:
            return


def decrypt_stream(source: BinaryIO, target: BinaryIO, passphrase: str) -> None:
    from cryptography.exceptions import InvalidTag

    header = source.read(len(MAGIC) + len(_VERSION))
    salt, empty_chunk = source.read(_SALT_BYTES), source.read(_TAG_BYTES)
    if len(empty_chunk) < _TAG_BYTES:
        raise StoreAccessError(StoreProblem.DAMAGED)
    if header != MAGIC + _VERSION:
        raise StoreAccessError(StoreProblem.NEWER)
    cipher = _create_cipher(passphrase, salt)
    try:
        cipher.decrypt(_build_nonce(0, False), empty_chunk, None)
    except InvalidTag:
        raise PassphraseError(_("That passphrase does not open this backup.")) from None
    for index in count(1):
        chunk = source.read(CHUNK_BYTES + _TAG_BYTES)
        is_final = len(chunk) < CHUNK_BYTES + _TAG_BYTES
        try:
            target.write(cipher.decrypt(_build_nonce(index, is_final), chunk, None))
        except InvalidTag:
            raise StoreAccessError(StoreProblem.DAMAGED) from None
        if is_final:
            return


def _create_cipher(passphrase: str, salt: bytes) -> AESGCM:
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM
    from cryptography.hazmat.primitives.kdf.argon2 import Argon2id

    # The second recommended option of RFC 9106; `memory_cost` is in KiB.
    kdf = Argon2id(salt=salt, length=32, iterations=3, lanes=4, memory_cost=64 * 1024)
    # Keyboards differ in whether they compose accents.
    return AESGCM(kdf.derive(normalize("NFKC", passphrase).encode(errors="surrogatepass")))


def _build_nonce(index: int, is_final: bool) -> bytes:
    return index.to_bytes(11) + bytes([is_final])
