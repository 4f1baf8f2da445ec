"""Plays the decorator's rule for new shapes on a table in which every setting was timed.

No timer judges the picks, so a busy host cannot blur them. A race is taken to find the best config,
and learning to end before the next shape comes.
"""

import argparse
import inspect
import random
import statistics

import pandas as pd

import kernsel
from kernsel._triton.results import is_time_to_learn

SHAPES = 200
CONFIGS = 16
SURE = inspect.signature(kernsel.autotune).parameters["tune_below_confidence"].default


def replay(table: pd.DataFrame, seed: int) -> str:
    fields = list(table.columns[: table.columns.get_loc("variant")])
    times = table.pivot(index=fields, columns="variant", values="time_us").dropna(axis=1)
    shapes = list(times.index)
    random.Random(seed).shuffle(shapes)
    # An author would list the winners of some other shapes.
    configs = list(dict.fromkeys(times.loc[shapes[SHAPES:]].idxmin(axis=1)))[:CONFIGS]
    rows = table[table["variant"].isin(configs)].set_index(fields).sort_index()

    library: kernsel.Library | None = None
    learned_from, raced, shares = 0, [], []
    for shape in shapes[:SHAPES]:
        pick = library.pick(**dict(zip(fields, shape, strict=True))) if library else None
        if pick and pick.confidence >= SURE:
            shares.append(times.loc[shape, configs].min() / times.loc[shape, pick.solution])
            continue
        shares.append(1)
        raced.append(shape)
        if is_time_to_learn(len(raced), learned_from):
            library, learned_from = kernsel.learn(rows.loc[raced].reset_index()).library, len(raced)
    return (
        f"{len(raced)} of {SHAPES} raced; {statistics.geometric_mean(shares):.3f} of the best"
        f" of {len(configs)} configs, and {min(shares):.3f} at worst"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", help="a CSV file of sizes, then variant, knob_* and time_us")
    table = pd.read_csv(parser.parse_args().table, usecols=lambda column: column != "fold")
    for seed in range(3):
        print(replay(table, seed))


if __name__ == "__main__":
    main()
