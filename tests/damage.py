"""What can happen to a file in the cache."""

import os


def _rewritten(change):
    def damage(path):
        content = change(path.read_bytes())
        path.unlink()  # it may still be mapped
        path.write_bytes(content)
        os.utime(path, (1, 1))  # the clock may not have ticked since it was written

    return damage


def _one_bit_flipped(content):
    middle = len(content) // 2
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


DAMAGE = {
    "truncated": _rewritten(lambda content: content[: len(content) // 2]),
    "empty": _rewritten(lambda _: b""),
    "garbage": _rewritten(lambda content: content[::-1]),
    "flipped": _rewritten(_one_bit_flipped),
    "missing": lambda path: path.unlink(),
}
