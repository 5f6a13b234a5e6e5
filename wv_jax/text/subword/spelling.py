"""How tokens are written: `##` before one that continues a word, and a visible character for each byte."""

CONTINUES = "##"
BYTE_TOKENS = [f"<0x{byte:02X}>" for byte in range(256)]

# GPT-2 shows a printable byte as itself, and the others as the characters from U+0100 on. Its ids go in that order.
PRINTABLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
BYTE_ORDER = PRINTABLE + sorted(set(range(256)) - set(PRINTABLE))
BYTE_ALPHABET = [*map(chr, PRINTABLE), *map(chr, range(0x100, 0x200 - len(PRINTABLE)))]
TO_LATIN_1 = dict(zip(map(ord, BYTE_ALPHABET), BYTE_ORDER, strict=True))


def visible_to_bytes(token: str) -> bytes:
    """The bytes that a byte-level token stands for."""
    return token.translate(TO_LATIN_1).encode("latin-1")
