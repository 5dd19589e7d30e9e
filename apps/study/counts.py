"""Reads and writes counts of rows, keys and bytes."""
import re
from decimal import Decimal


def count(given: object) -> int:
    """A positive whole number, which may be written as for the command: 1000, 1e8 or 2^26."""
    text = str(given).strip()
    number = Decimal(0)
    if power := re.fullmatch(r"(\d{1,9}) *\^ *(\d{1,2})", text):
        number = Decimal(int(power[1]) ** int(power[2]))
    elif re.fullmatch(r"\d+(\.\d*)?([eE]\+?\d{1,2})?", text):
        number = Decimal(text)
    if not 1 <= number < 2**63 or number != int(number):
        raise ValueError("must be a whole number from 1 up, such as 16, 1e8 or \"2^26\"")
    return int(number)


def show(number: int) -> str:
    is_large_power = number > 4096 and number.bit_count() == 1
    return f"2^{number.bit_length() - 1}" if is_large_power else f"{number:,}"
