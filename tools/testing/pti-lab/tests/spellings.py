# SPDX-License-Identifier: GPL-2.0
"""Generate command lines: PTI's parameters, spelt in ways that work and ways that nearly do."""

# The first value of each is the default.
WORDS = {
    "pti": ["auto", "on", "off", "nopcid"],
    "pti_flush": ["auto", "invpcid", "deferred", "ranged"],
    "pti_global": ["auto", "none", "entry", "text"],
    "pti_entry": ["direct", "trampoline", "hidden"],
    "pti_user_global": ["off", "on", "auto"],
    "pti_exempt": ["off", "on"],
    "pti_extra_cr3": [str(number) for number in range(9)],
    "mitigations": ["auto", "off", "auto,nosmt"],
}
FLAGS = ["nopti", "nopcid", "noinvpcid"]
NAMES = [*WORDS, *FLAGS, "clearcpuid"]

FEATURES = ["pcid", "invpcid", "145", "+0298", "14", "pcid2", "", "x" * 120]
VECTORS = ["no_user_kernel", "no_user_user", "no_cross_thread", "nosmt", "no_user_kernels", ""]
NUMBERS = ["0{}", "+{}", "+00{}", "-{}", "++{}", "0x{}", "{}0", "{}.", '"{}\n"', '"{}\n\n"']
# Those from 2**32 and 2**64 on would be valid if they wrapped round.
NUMBERS += ['" {}"', "9", "+", str(2**32 + 1), str(2**64 + 1), "0" * 30 + "{}"]
SHAPES = [
    *["{0}={1}"] * 8,
    *['{0}="{1}"', '"{0}={1}"'] * 3,
    *('"{0}"={1}', '"{0}="{1}""', '{0}={1}""', '{0}=""{1}', '{0}="{1}"x', '{0}="{1} "'),
    *("{0}", '"{0}"', "{0}=", '{0}=""', "{0}=={1}", "={0}={1}", "{0}={1}x", "{0}={1},"),
    "{0}='{1}'",
    *("{0}x={1}", "x.{0}={1}", 'options="x {0}={1} x"', '{0}="{1}', '{0}={1}"', '"{0}'),
]
BLANKS = [*" " * 12, "  ", "\t", "\n", "\r", "\v", "\f", "\xa0", "\x01"]
DASHES = ["--", '"--"', "--=", "---", "__", '""']


def parameter(rng, name):
    if name in FLAGS and rng.random() < 0.5:
        return name
    value = rng.choice(WORDS.get(name, ["1", "off"]))
    if name == "clearcpuid":
        value = ",".join(rng.choices(FEATURES, k=rng.randint(1, 3)))
    elif name == "mitigations" and rng.random() < 0.5:
        value = ",".join([rng.choice([value, ""]), *rng.choices(VECTORS, k=rng.randint(1, 3))])
    elif name == "pti_extra_cr3" and rng.random() < 0.7:
        value = rng.choice(NUMBERS).format(value)
    name = "".join(rng.choice("_-") if each == "_" else each for each in name)
    word = rng.choice(SHAPES).format(name, value)
    return word.upper() if rng.random() < 0.02 else word


def line(rng, names, count):
    """`count` parameters out of `names`, as bytes. Now and then one is "--" or like it."""
    words = [parameter(rng, rng.choice(names)) for _ in range(count)]
    if rng.random() < 0.3:
        words.insert(rng.randint(count * 2 // 3, count), rng.choice(DASHES))
    return "".join(rng.choice(BLANKS) + word for word in words).encode("latin-1")


def damaged(rng, text):
    """`text` with one byte of syntax put in, or any one taken out."""
    at = rng.randrange(len(text))
    return text[:at] + rng.choice([b'"', b"=", b" ", b"-", b""]) + text[at + rng.randint(0, 1) :]
