"""This module converts integers of any size. Python's conversions are quadratic and stop at 4,300 digits."""

_SHORT_DIGITS = 600  # below the lowest limit that PYTHONINTMAXSTRDIGITS can set
_SHORT_BITS = 1900


def from_digits(text: str) -> int:
    """Returns the value of ASCII digits with an optional minus sign."""
    if len(text) <= _SHORT_DIGITS:
        return int(text)
    if text[0] == "-":
        return -from_digits(text[1:])
    half = len(text) // 2
    scale: int = 10**half
    return from_digits(text[:-half]) * scale + from_digits(text[-half:])


def to_digits(number: int) -> str:
    if number.bit_length() <= _SHORT_BITS:
        return str(number)
    import decimal

    def convert(part: int) -> decimal.Decimal:
        if part.bit_length() <= _SHORT_BITS:
            return decimal.Decimal(part)
        half = part.bit_length() // 2
        return convert(part >> half) * decimal.Decimal(2) ** half + convert(part & ((1 << half) - 1))

    with decimal.localcontext(prec=decimal.MAX_PREC, Emax=decimal.MAX_EMAX):
        return str(convert(number))
