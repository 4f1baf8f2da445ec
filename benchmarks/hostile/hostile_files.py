"""The cases of time-refusals. Each gives files by name, and the library is the one called `main`.

The slowest kind stays just inside a limit, and has its fault at the very end.
"""
import os
import random
import struct
from array import array

from library_forms import Many, Pairs, count_bytes, deflated, json_text, kernsel_file, message_pack

MIB, K, M = 1 << 20, 1000, 1000_000
CASES = {}


def add(form, make, **cases):
    for name, case in cases.items():
        CASES[f"{form}: {name.replace('_', ' ')}"] = lambda case=case: make(case())


def add_sizes(form, make, name, case, *counts):
    add(form, make, **{f"{count:,} {name}": lambda count=count: case(count) for count in counts})


def nested(depth, wrap, value):
    return value if depth == 0 else wrap(nested(depth - 1, wrap, value))


def noise(code, count):
    return array(code, random.Random(1).randbytes(count * array(code).itemsize))


def sparse(start, size):
    return lambda path: (path.write_bytes(start), os.truncate(path, size))


# What is no file at all.

NO_FILES = {"a_FIFO": lambda: os.mkfifo, "a_folder": lambda: os.mkdir, "empty": lambda: b"",
            "a_device": lambda: lambda path: path.symlink_to("/dev/zero"),
            "a_link_to_itself": lambda: lambda path: path.symlink_to(path.name),
            "8_GiB_of_zeros": lambda: sparse(b"", 8 << 30)}
for ending in ("kernsel", "json", "dat", "dat.zlib"):
    add(ending, lambda contents, ending=ending: {f"main.{ending}": contents}, **NO_FILES)

# Trees, as a kernsel file and in the JSON form.

SIZES = [{"name": name, "role": "size"} for name in "mnk"]
SINGLE = {"type": "single", "solution": 0}
IDLE = {"type": "pool", "solutions": []}


def lazy(name):
    return {"type": "lazy", "part": name}


def rows(*nodes):
    return {"type": "problem_rows", "rows": [{"node": node} for node in nodes]}


def times(count, node):
    return {"type": "problem_rows", "rows": Many(count, {"node": node})}


def last(node):
    """Every command meets the missing part, after `node` is loaded."""
    return rows({"type": "problem_rows", "rows": [{"when": {"m": 2}, "node": node}]}, lazy("gone"))


def tree(root, parts=None, count=1, name="s", fields=SIZES, problem="shape"):
    return {"name": problem, "fields": fields}, {"": root, **(parts or {})}, count, name


def as_kernsel(library):
    problem, roots, count, name = library
    records = array("I", [0, 0, len(name)] + [0] * 15) * count
    records[::18] = array("I", range(count))
    solutions = {"records": records, "texts": name, "devices": [], "conditions": [], "kinds": [], "rules": [], "rule_size": 0}
    parts = {id(root): {"solutions": solutions, "root": root} for root in roots.values()}
    return {"main.kernsel": kernsel_file({"problem": problem}, {key: parts[id(root)] for key, root in roots.items()})}


def as_json(library):
    problem, roots, count, name = library
    parts = {key: {"solutions": Many(count, {"name": name}), "root": root} for key, root in roots.items()}
    whole = {"format": "kernsel library", "version": 1, "problem": problem, **parts.pop(""), "parts": parts}
    return {"main.json": json_text(whole).encode()}


def when(condition):
    return last({"type": "problem_rows", "rows": [{"when": condition, "node": SINGLE}]})


def table(kind, count, width, keys, **more):
    return tree(last({"type": kind, "fields": ["m"] * width, "keys": keys, "solutions": noise("B", count), **more}), count=256)


def colliding_keys(count):
    inverse = pow(0x9E3779B97F4A7C15, -1, 1 << 64)
    return array("q", array("Q", [i * inverse % (1 << 64) for i in range(count)]).tobytes())


def mlp(blocks, width):
    def layer(inputs, outputs):
        return {"weight": noise("B", inputs * outputs), "bias": noise("B", outputs)}

    block = {"linear1": layer(1, width), "linear2": layer(width, 1), "res": layer(1, 1)}
    return tree(last({"type": "mlp", "fields": ["m"], "solutions": [0], "mlp": {
        "scaler": {"mean": [0], "scale": [1]}, "res_blocks": [block] * blocks, "dense": layer(1, 1)}}))


def learned(features, **forest):
    return {"type": "learned", "solutions": [0], "features": features, "measured": {"kinds": [], "sizes": [], "rows": []},
            "forest": {"trees": 1, "nodes": [255], "thresholds": [], "leaves": [0], "step": 1, "base": [0], **forest}}


def fan_out(count):
    return tree(rows(times(count, lazy("a")), lazy("gone")), {"a": times(count, lazy("b")), "b": times(count, IDLE)})


for form, make in (("kernsel", as_kernsel), ("json", as_json)):
    add(form, make,
        a_missing_part=lambda: tree(lazy("../gone")),
        a_cycle=lambda: tree(lazy("a"), {"a": lazy("b"), "b": lazy("a")}),
        deep_nodes=lambda: tree(nested(40, rows, SINGLE)),
        deep_lists=lambda: tree(when(nested(200, lambda inner: [inner], None))),
        deep_conditions=lambda: tree(when(nested(55, lambda inner: {"any of": [inner]}, Many(500 * K, {"m": 100})))),
        null_rows=lambda: tree({"type": "problem_rows", "rows": Many(3 * M)}),
        unknown_keys=lambda: tree({**SINGLE, **{f"{i:0200}": 0 for i in range(50 * K)}}),
        unknown_fields=lambda: tree(when(Many(50 * K, {"x" * 200: 0}))),
        a_misspelt_solution=lambda: tree({"type": "single", "solution": "x" * 250}, count=50 * K, name="y" * 250),
        a_long_node_type=lambda: tree({"type": "\x1b[2J" + "x" * 900 * K}),
        a_long_part_name=lambda: tree(lazy("x" * 900 * K)),
        a_long_solution_name=lambda: tree(last(times(50 * K, SINGLE)), name="x" * 900 * K),
        many_labels=lambda: tree(when({"m": Many(500 * K, "b")}), fields=[
            {"name": "m", "role": "size", "labels": ["a"] * 100 * K + ["b"]}, *SIZES[1:]]),
        a_huge_forest=lambda: tree(learned([], trees=256, base=Many(M, 0))),
        long_formulas=lambda: tree(last(times(15, learned(Many(250, ["formula", "m+" * 500 + "m"]))))),
        a_grid_that_claims_entries=lambda: tree({"type": "grid", "solutions": [0], "sizes": [1], "held": [0], **{
            level: [0, 0, 0, 2**32 - 1] for level in ("m", "n", "batch", "k")}}, problem="kernsel::gemm"))
    add_sizes(form, make, "ways cubed", fan_out, 30, 3 * K)
    add_sizes(form, make, "nodes", lambda count: tree(last(times(count, SINGLE))), 240 * K)
    add_sizes(form, make, "tests", lambda count: tree(when({"m": Many(count, 100)})), 1000 * K, 3900 * K)
    add_sizes(form, make, "solutions", lambda count: tree(lazy("gone"), count=count), 240 * K)
    add_sizes(form, make, "parts", lambda count: tree(
        rows(*(lazy(str(i)) for i in range(count + 1))), {str(i): dict(IDLE) for i in range(count)}), 28 * K, 50 * K)

add("kernsel", as_kernsel,
    a_list_of_2_to_the_32=lambda: tree(b"\5" + count_bytes(2**32 - 1)),
    an_array_of_2_to_the_32=lambda: tree(b"\x0a" + count_bytes(2**32 - 1)),
    a_huge_map=lambda: tree(Many(3900 * K, None, "")),
    parts_that_share_bytes=lambda: tree(rows(*(lazy(str(i)) for i in range(K + 1))), dict.fromkeys(
        map(str, range(K)), {"type": "pool", "solutions": array("B", bytes(M))})),
    a_name_shared_by_all=lambda: tree({"type": "single", "solution": "x"}, count=100 * K, name="x" * M),
    colliding_keys=lambda: table("exact", 500 * K, 1, colliding_keys(500 * K)),
    repeats_of_wide_keys=lambda: table("range", 1600 * K, 64, noise("B", 12800 * K), repeats=array("B", [16]) * 100 * K))
add_sizes("kernsel", as_kernsel, "exact entries", lambda count: table("exact", count, 1, noise("H", count)), 3600 * K, 10 * M)
add_sizes("kernsel", as_kernsel, "nearest entries", lambda count: table("nearest", count, 3, noise("H", 3 * count)), 480 * K, 3 * M)
add_sizes("kernsel", as_kernsel, "wide MLP blocks", lambda count: mlp(count, 65536), 20, 100)
add("kernsel", lambda contents: {"main.kernsel": contents},
    cut_short=lambda: as_kernsel(tree(SINGLE))["main.kernsel"][:-9],
    a_huge_directory=lambda: sparse(b"KERNSEL\0" + struct.pack("<4Q", 1, 40, 128 * MIB, 0), 129 * MIB))
add("json", lambda text: {"main.json": text.encode()},
    brackets=lambda: "[" * 64 * MIB,
    line_ends=lambda: "[" + "\n" * 64 * MIB,
    an_endless_text=lambda: '["' + "x" * 256 * MIB,
    cut_short_in_integers=lambda: "[" + "0," * 4 * MIB,
    cut_short_in_fractions=lambda: "[" + "0.1," * 2 * MIB,
    cut_short_in_maps=lambda: "[" + '{"a":0},' * MIB,
    cut_short_in_texts=lambda: "[" + "".join(f'"{i:x}",' for i in range(MIB)))

# hipBLASLt's files.

TRUE = {"type": "TruePred"}
GRID_SIZES = [{"type": name} for name in ("FreeSizeA", "FreeSizeB", "BatchSize", "BoundSize")]


def test(kind, value):
    return {"type": kind, "value": value}


def solution(predicate=TRUE, **more):
    return {"index": 0, "name": "s", "hardwarePredicate": TRUE, "problemPredicate": predicate, **more}


def dat(root=test("Placeholder", "gone"), solutions=(), **more):
    return message_pack({"solutions": solutions, "library": root, **more})


def problem_rows(*nodes):
    return {"type": "Problem", "rows": [{"predicate": TRUE, "library": node} for node in nodes]}


def dat_times(count, node):
    return {"type": "Problem", "rows": Many(count, {"predicate": TRUE, "library": node})}


def matching(distance, **table):
    return dat({"type": "Matching", "distance": distance, "properties": GRID_SIZES, **table})


def random_entries(count):
    words = noise("I", 5 * count)
    words[4::5] = array("I", [0]) * count
    return words.tobytes()


def twice(node):
    key = "Contraction_l_Ailk_Bljk_Cijk_Dijk"
    return {"type": "ProblemMap", "property": {"type": "OperationIdentifier"}, "map": Pairs([(key, node), (key, None)])}


def indexed(count, record, stride):
    triples = [each for i in range(count) for each in (0, i * stride * len(record), len(record))]
    return dat(format_version=2, solutions_index=triples, solutions_blob=record * (count if stride else 1))


BROKEN = dict(
    cut_short=lambda: dat()[:-3],
    deep_lists=lambda: b"\x91" * MIB,
    a_list_of_2_to_the_32=lambda: b"\xdd\xff\xff\xff\xff",
    a_map_of_2_to_the_32=lambda: b"\xdf\xff\xff\xff\xff",
    a_text_of_2_to_the_32=lambda: b"\xdb\xff\xff\xff\xff",
    a_name_with_dots=lambda: dat(test("Placeholder", "../main")),
    a_name_from_the_root=lambda: dat(test("Placeholder", "/main")),
    a_long_name=lambda: dat(test("Placeholder", "x" * 100 * M)),
    a_repeated_branch=lambda: dat(nested(50, twice, {"type": "Single", "index": 0})))
add("dat", lambda contents: {"main.dat": contents}, **BROKEN)

# Inflating comes on top of all that a plain file costs.
zipped = ("dat.zlib", lambda contents: {"main.dat.zlib": deflated(contents)})
add(*zipped,
    nils=lambda: message_pack(Many(127 * MIB)),
    a_huge_map=lambda: dat(Many(3990 * K, None, "")),
    tiny_maps=lambda: dat(Many(1990 * K, {})),
    solutions_full_of_nils=lambda: dat(solutions=Many(34, solution(junk=Many(3900 * K)))),
    solutions_full_of_keys=lambda: dat(solutions=Many(K, solution(sizeMapping=Many(60 * K, None, "")))),
    tiny_solutions=lambda: dat(solutions=Many(1500 * K, solution())),
    long_kernel_names=lambda: dat(solutions=Many(60, solution(name="_a" * 500 * K, kernelName="_a" * 500 * K))),
    predicates=lambda: dat(solutions=Many(4 * K, solution(test("And", Many(K, test("UseE", 1)))))),
    predicates_that_grow=lambda: dat(solutions=[solution(test("Or", Many(300 * K, test("HighPrecisionAccumulate", 0))))]),
    unknown_types=lambda: dat(solutions=[solution(test("BiasDataTypeWhiteList", Many(3 * M, "x")))]),
    known_types=lambda: dat(solutions=Many(20 * K, solution(test("BiasDataTypeWhiteList", Many(K, "Half"))))),
    null_rows=lambda: dat({"type": "Problem", "rows": Many(3900 * K)}),
    empty_grids=lambda: dat(problem_rows(dat_times(25 * K, {"type": "Matching", "distance": "GridBased", "properties": GRID_SIZES, "table": []}), None)),
    a_grid_cut_short=lambda: matching("GridBased", table=Many(3990 * K, {"key": [1] * 4, "index": 0}))[:-1],
    a_grid_of_one_key=lambda: matching("GridBased", table=Many(1600 * K, {"key": [1] * 4, "index": 0})),
    a_huge_exact_table=lambda: matching("Equality", table=Many(3990 * K, {"key": [1] * 4, "index": 0})),
    indexed_with_one_record=lambda: indexed(100 * K, message_pack(solution(junk=Many(M))), 0),
    indexed_and_full_of_nils=lambda: indexed(34, message_pack(solution(junk=Many(3900 * K))), 1),
    indexed_and_tiny=lambda: indexed(400 * K, message_pack(solution()), 1))
add_sizes(*zipped, "nodes", lambda count: dat(dat_times(count, test("Placeholder", "gone"))), 160 * K, 480 * K)
add_sizes("dat", lambda contents: {"main.dat": contents}, "random grid entries",
          lambda count: matching("GridBased", table_bin=random_entries(count)), 40 * K, 1600 * K, 6 * M)
add_sizes("dat", lambda contents: {"main.dat": contents}, "random exact entries",
          lambda count: matching("Equality", table_bin=random_entries(count)), 225 * K)
add("dat.zlib", lambda contents: {"main.dat.zlib": contents},
    of_4_GiB=lambda: deflated(bytes(MIB), 4096),
    cut_short=lambda: deflated(bytes(MIB), 127)[:-9])

for ending in ("dat", "dat.zlib"):
    add(f"part.{ending}", lambda contents, ending=ending: {"main.dat": dat(), f"gone.{ending}": contents}, **NO_FILES)
add("parts", lambda files: files,
    one_missing=lambda: {"main.dat": dat()},
    a_cycle=lambda: {"main.dat": dat(), "gone.dat": dat(test("Placeholder", "main"))},
    a_bomb_beside_a_damaged_one=lambda: {"main.dat": dat(), "gone.dat.zlib": deflated(bytes(MIB), 4096),
                                         "gone.dat": dat(Many(3990 * K, None, ""))},
    ways_cubed=lambda: {"main.dat": dat(problem_rows(dat_times(3 * K, test("Placeholder", "a")), test("Placeholder", "gone"))),
                        "a.dat": dat(dat_times(3 * K, test("Placeholder", "b"))),
                        "b.dat": dat(dat_times(3 * K, {"type": "FreeSize", "table": []}))})

# time-refusals asks for an index here, which is what reads a mapping.
add("mapping", lambda contents: {"main.dat": dat(), **{f"TensileLiteLibrary_lazy_{i}_Mapping.dat.zlib": contents for i in range(50)}},
    a_FIFO=lambda: os.mkfifo,
    of_4_GiB=lambda: deflated(bytes(MIB), 4096),
    huge=lambda: deflated(message_pack(Many(7 * M, "a", "1"))),
    many_and_sound=lambda: deflated(message_pack(dict.fromkeys(range(300 * K), "gone"))))
