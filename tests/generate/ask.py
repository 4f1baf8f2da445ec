"""Does what ask.c does, with the generated module."""

import sys

import selector

devices = list(selector.DEVICES.values())
every_third = set(list(selector.KNOBS)[::3])
for line in sys.stdin:
    device, *values = map(int, line.split())
    fields = dict(zip(selector.FIELDS, values, strict=True))
    ranking = devices[device].rank(**fields)
    pick = devices[device].pick(every_third.__contains__, **fields)
    for names in (ranking, ranking[:3], [pick] if pick else []):
        print("".join(name + " " for name in names))
