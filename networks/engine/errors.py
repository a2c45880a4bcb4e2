"""The operations on the errors of linear output units."""

from .operations import adding, each

subtract = each(lambda d, y: d - y)
# A scaled target's error is multiplied by its divisor, so that the sum is in the data's units.
add_squares = adding(lambda error, divisor, share: share * (error * divisor) ** 2)
