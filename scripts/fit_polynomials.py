#!/usr/bin/env python3
"""Writes frontend/library/math/fitted.cl: the polynomials and split constants of the maths functions.

Each polynomial is the minimax fit, by Remez exchange, of the lowest degree that meets its tolerance. Needs mpmath.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from mpmath import mp, mpf

mp.prec = 240
Function = Callable[[mpf], mpf]
GRID_POINTS = 400
EXCHANGES = 4


@dataclass
class Format:
    name: str
    precision: int
    word_bits: int
    exponent_bits: int
    quadrant_bits: int  # of the greatest multiple of pi/2 that sin and cos subtract piece by piece


@dataclass
class Fit:
    name: str
    meaning: str
    function: Function
    low: mpf
    high: mpf
    weight: Function  # turns an error of the polynomial into a relative error of its user's result
    tolerance: float = 0.125  # in units of 2^-precision
    formats: tuple[str, ...] = ("float", "double")


def of_root(function: Function) -> Function:
    return lambda square: function(mp.sqrt(square))


def odd_tail(name: str, function: Function, limit: mpf) -> Fit:
    tail = of_root(lambda x: (function(x) - x) / x**3)
    weight = of_root(lambda x: x**3 / function(x))
    return Fit(f"{name}_tail", f"({name}(x) - x) / x^3, as a function of x^2", tail, mpf(0), limit**2, weight, 0.3)


def scaled_erfc(t: mpf) -> mpf:
    x = 2 * (1 + t) / (1 - t)
    return mp.erfc(x) * mp.exp(x * x) * (1 + 2 * x)


def stirling(x: mpf) -> mpf:
    return x * (mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2)


def fits() -> Iterator[Fit]:
    half_ln2, root2, octant = mpf("0.3467"), mp.sqrt(2), mpf("0.787")
    yield Fit(
        "exp_tail",
        "(exp(x) - 1 - x) / x^2",
        lambda x: (mp.expm1(x) - x) / x**2,
        -half_ln2,
        half_ln2,
        lambda x: x**2 / mp.expm1(x),
        0.3,
    )
    yield Fit(
        "log1p_tail",
        "(log(1 + x) - x) / x^2",
        lambda x: (mp.log1p(x) - x) / x**2,
        1 / root2 - 1,
        root2 - 1,
        lambda x: x**2 / mp.log1p(x),
        0.6,
        ("float",),
    )
    yield Fit(
        "atanh_tail",
        "(atanh(x) - x - x^3 / 3) / x^5, as a function of x^2",
        of_root(lambda x: (mp.atanh(x) - x - x**3 / 3) / x**5),
        mpf(0),
        mpf("0.02944"),
        lambda s: s**2,
        0.001,
    )
    yield odd_tail("sin", mp.sin, octant)
    yield Fit(
        "cos_tail",
        "(cos(x) - 1) / x^2, as a function of x^2",
        of_root(lambda x: (mp.cos(x) - 1) / x**2),
        mpf(0),
        octant**2,
        of_root(lambda x: x**2 / mp.cos(x)),
    )
    yield odd_tail("tan", mp.tan, octant)
    yield odd_tail("asin", mp.asin, mpf("0.5"))
    yield odd_tail("atan", mp.atan, mpf(1))
    yield odd_tail("sinh", mp.sinh, mpf(1))
    yield replace(odd_tail("tanh", mp.tanh, mpf(1)), tolerance=1, formats=("float",))
    yield replace(odd_tail("tanh", mp.tanh, mpf("0.625")), formats=("double",))
    yield Fit(
        "erf_tail",
        "(erf(x) - x) / x, as a function of x^2",
        of_root(lambda x: mp.erf(x) / x - 1),
        mpf(0),
        mpf(1),
        of_root(lambda x: x / mp.erf(x)),
        0.5,
    )
    yield Fit(
        "log2_erfc",
        "log2(erfc(x))",
        lambda x: mp.log(mp.erfc(x), 2),
        mpf(1),
        mpf(4),
        # The floor keeps erfc(4) so small that erf rounds to 1 there.
        lambda x: max(mp.erfc(x) * mp.ln2, mpf(2) ** -22),
        1,
        ("float",),
    )
    yield Fit(
        "scaled_erfc",
        "erfc(x) exp(x^2) (1 + 2x), as a function of (x - 2) / (x + 2)",
        scaled_erfc,
        mpf(-1),
        mpf("0.875"),
        lambda t: 1 / scaled_erfc(t),
        1,
    )
    yield Fit(
        "lgamma_slope",
        "lgamma(2 + x) / x",
        lambda x: mp.loggamma(2 + x) / x,
        mpf("-0.5"),
        mpf("0.5"),
        lambda x: x / mp.loggamma(2 + x),
        0.5,
    )
    yield Fit(
        "stirling_tail",
        "x times what Stirling's formula lacks of lgamma(x), as a function of 1 / x^2",
        of_root(lambda inverse: stirling(1 / inverse)),
        mpf(0),
        mpf("0.01"),
        mp.sqrt,
    )


def minimax(samples: list[tuple[mpf, mpf, mpf]], terms: int) -> tuple[list[mpf], mpf]:
    """The coefficients, lowest first, and the worst weighted error over (x, value, weight) samples."""
    reference = [samples[round((i + 0.5) * (len(samples) - 1) / (terms + 1))] for i in range(terms + 1)]
    for _ in range(EXCHANGES):
        rows = [[x**k for k in range(terms)] + [(-1) ** i / weight] for i, (x, _, weight) in enumerate(reference)]
        coefficients = list(mp.lu_solve(mp.matrix(rows), [value for _, value, _ in reference]))[:terms]
        errors = [(mp.polyval(coefficients[::-1], x) - value) * weight for x, value, weight in samples]
        peaks = [0]
        for i, error in enumerate(errors):
            if error * errors[peaks[-1]] < 0:
                peaks.append(i)
            elif abs(error) > abs(errors[peaks[-1]]):
                peaks[-1] = i
        if len(peaks) == terms + 1:
            reference = [samples[i] for i in peaks]
    return coefficients, max(map(abs, errors))


def rounded(value: mpf, bits: int) -> mpf:
    with mp.workprec(bits):
        return +value


def literal(value: mpf, bits: int) -> str:
    mantissa, exponent = float(rounded(value, bits)).hex().split("p")
    return f"{mantissa.rstrip('0').rstrip('.')}p{exponent}"


def wrapped(words: list[str], indent: str) -> str:
    lines = [indent + words[0]]
    for word in words[1:]:
        if len(lines[-1]) + len(word) < 116:
            lines[-1] += " " + word
        else:
            lines.append(indent + word)
    return "\n".join(lines)


def polynomial(fit: Fit, real: Format) -> str:
    middle, radius = (fit.low + fit.high) / 2, (fit.high - fit.low) / 2
    grid = [middle - radius * mp.cospi((i + mpf(0.5)) / GRID_POINTS) for i in range(GRID_POINTS)]
    samples = [(x, fit.function(x), abs(fit.weight(x))) for x in grid]
    attempts = (minimax(samples, terms) for terms in range(2, 30))
    coefficients, error = next(found for found in attempts if found[1] * 2**real.precision < fit.tolerance)
    words = [f"{literal(c, real.precision)} + x * (" for c in coefficients[:-1]]
    body = wrapped(["return", *words, literal(coefficients[-1], real.precision) + ")" * len(words) + ";"], "    ")
    interval = f"[{mp.nstr(fit.low, 4)}, {mp.nstr(fit.high, 4)}]"
    comment = f"// {fit.meaning}, on {interval}. Error 2^{float(mp.log(error, 2)):.1f}."
    return f"{comment}\nstatic T {fit.name}(T x) {{\n{body.replace('( ', '(')}\n}}\n"


def pieces(name: str, value: mpf, widths: list[int]) -> Iterator[str]:
    for index, bits in enumerate(widths, 1):
        yield f"#define {name}_{index} {literal(value, bits)}"
        value -= rounded(value, bits)


def constants(real: Format) -> Iterator[str]:
    short = [real.precision - real.exponent_bits - 1, real.precision]
    yield "// Each constant is the sum of its pieces. A short piece times a small integer is exact."
    yield from pieces("LN2", mp.ln2, short)
    yield from pieces("LOG10_2", mp.log10(2), short)
    yield from pieces("HALF_PI", mp.pi / 2, [real.precision - real.quadrant_bits] * 3 + [real.precision])
    yield from pieces("LOG2_E", 1 / mp.ln2, [real.precision] * 2)
    yield from pieces("THIRD", mpf(1) / 3, [real.precision] * 2)
    yield f"#define PIECEWISE_ANGLE_LIMIT 0x1.8p{real.quadrant_bits}"
    yield f"#define QUARTER_PI_BITS {int(mp.nint(mp.pi / 4 * 2**real.word_bits)):#x}u\n"
    count = 2 ** (real.exponent_bits - 1) // real.word_bits + 4
    with mp.workprec(count * real.word_bits + 64):
        bits = int(2 / mp.pi * 2 ** ((count - 1) * real.word_bits))
    words = [bits >> (i * real.word_bits) & (2**real.word_bits - 1) for i in reversed(range(count))]
    table = wrapped([f"{word:#0{real.word_bits // 4 + 2}x}," for word in words], " " * 8)
    yield "// The words of 2 / pi, from its integer part on."
    yield f"static U two_over_pi(U index) {{\n    constant U words[] = {{\n{table}\n    }};"
    yield "    return words[index];\n}\n"


def main() -> None:
    parts = ["//! Polynomials and split constants. Generated by scripts/fit_polynomials.py: change that instead.\n"]
    for real in Format("float", 24, 32, 8, 12), Format("double", 53, 64, 11, 24):
        parts += [f"#pragma overload T({real.name})\n", *constants(real)]
        parts += [polynomial(fit, real) for fit in fits() if real.name in fit.formats]
    (Path(__file__).parent.parent / "frontend/library/math/fitted.cl").write_text("\n".join(parts))


if __name__ == "__main__":
    main()
