"""How large an input may be. The limits stop a damaged file from exhausting the machine."""

from hullwatch.errors import InputError

MAX_COLUMNS = 20_000
MAX_LINE_BYTES = 16 << 20
MAX_SHEET_CELLS = 100_000_000
MAX_UNPACKED_BYTES = 4 << 30


def check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"has {columns:,} columns; the limit is {MAX_COLUMNS:,}")


def check_unpacked_size(unpacked: int, packed: int) -> None:
    # Real tables shrink far less than 200-fold, so a runaway archive is caught long before 4 GiB.
    limit = min(MAX_UNPACKED_BYTES, max(256 << 20, 200 * packed))
    if unpacked > limit:
        raise InputError(f"unpacks to more than the limit of {limit >> 20:,} MiB")
