"""Libraries with what Debian's hipBLASLt can run but does not ship, made from its solutions."""

import copy
import random
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgpack

Record = dict[str, Any]
Change = Callable[[list[Record], random.Random], Record]
SOURCE = "TensileLibrary_BB_BB_HA_Bias_SAV_Type_BB_HPA_Contraction_l_Alik_Bljk_Cijk_Dijk_gfx90a.dat"
TRUE = {"type": "TruePred"}
SIZES = {"m": "FreeSizeA", "n": "FreeSizeB", "batch": "BatchSize", "k": "BoundSize"}
# Those that read no size, so that a solution serves every layout and type.
KINDS = {
    "OperationIdentifierEqual",
    "TypesEqual",
    "HighPrecisionAccumulate",
    "F32XdlMathOp",
    "AmaxDCheck",
    "ActivationComputeType",
    "BiasDataTypeWhiteList",
}


def _properties(*names: str) -> list[Record]:
    return [{"type": SIZES[name], "index": 0} for name in names]


def _size(rng: random.Random) -> int:
    return rng.choice([1, 2, 3]) << rng.randint(0, 13)


def _matching(distance: str, properties: list[Record], table: list[Record]) -> Record:
    return {"type": "Matching", "properties": properties, "distance": distance, "table": table}


def _grid(solutions: list[Record], rng: random.Random) -> Record:
    keys = {(_size(rng), _size(rng), rng.choice([1, 1, 4, 64]), _size(rng)) for _ in range(3000)}
    return _matching(
        "GridBased",
        _properties(*SIZES),
        [{"key": key, "index": rng.choice(solutions)["index"]} for key in sorted(keys)],
    )


def _set_split(solution: Record, split: int) -> None:
    solution["sizeMapping"]["globalSplitU"] = split
    for test in solution["problemPredicate"]["value"]:
        if test["type"] in (
            "GlobalSplitUCheckMinK",
            "WorkgroupNumberCheck",
            "SynchronizerSizeCheck",
        ):
            test["value"][-1] = split


def stream_k(solutions: list[Record], rng: random.Random) -> Record:
    for solution in solutions:
        _set_split(solution, 0)
        solution["sizeMapping"].update(
            streamK=3, CustomKernelName=rng.choice(["", "", "", "by_hand"])
        )
    return _grid(solutions, rng)


def automatic_split(solutions: list[Record], rng: random.Random) -> Record:
    for solution in solutions:
        _set_split(solution, -1)
        solution["sizeMapping"]["globalAccumulation"] = rng.choice([2, 3])
    return _grid(solutions, rng)


def amax(solutions: list[Record], rng: random.Random) -> Record:
    for solution in solutions:
        solution["problemType"]["outputAmaxD"] = True
    return _grid(solutions, rng)


def xcc_counts(solutions: list[Record], rng: random.Random) -> Record:
    for solution in solutions:
        for test in solution["problemPredicate"]["value"]:
            if test["type"] == "WorkgroupMappingXCCCheck":
                test["value"] = [
                    rng.choice([-1, 1, 4, 8, 16, 32]),
                    rng.choice([-1, -1, 0, 20, 304]),
                ]
    return _grid(solutions, rng)


def prediction(solutions: list[Record], rng: random.Random) -> Record:
    stream_k(solutions, rng)
    instructions = [(16, 16, depth) for depth in (4, 8, 16, 32, 128)] + [
        (32, 32, depth) for depth in (2, 4, 8, 16, 64)
    ]
    for solution in solutions:
        sizes = solution["sizeMapping"]
        sizes["nonTemporalA"], sizes["nonTemporalB"] = rng.choice(
            [(0, 0)] * 6 + [(4, 0), (0, 4), (3, 0)]
        )
        if rng.random() < 0.2:
            sizes["matrixInstruction"] = [*rng.choice([*instructions, (0, 0, 0)]), 1]
        if rng.random() < 0.1:
            sizes["macroTile"], sizes["depthU"] = rng.choice(
                [([256, 256, 1], 32), ([64, 32, 1], 32), ([32, 32, 1], 256)]
            )
    return {
        "type": "Prediction",
        "table": [solution["index"] for solution in rng.sample(solutions, 400)],
    }


def nearest(distance: str) -> Change:
    def change(solutions: list[Record], rng: random.Random) -> Record:
        return _matching(
            distance,
            _properties("m", "n", "k"),
            [
                {
                    "key": [_size(rng), _size(rng), _size(rng)],
                    "index": rng.choice(solutions)["index"],
                    "speed": float(rng.randint(0, 3)),
                }
                for _ in range(3000)
            ],
        )

    return change


def ranges(solutions: list[Record], rng: random.Random) -> Record:
    def bounds() -> list[int]:
        return [rng.choice([-1, end, end, end]) for end in sorted([_size(rng), _size(rng)])]

    return _matching(
        "Range",
        _properties("m", "m", "n", "n", "batch", "batch", "k", "k"),
        [
            {
                "key": [*bounds(), *bounds(), -1, -1, *bounds()],
                "index": rng.choice(solutions)["index"],
                "speed": 0.0,
            }
            for _ in range(300)
        ],
    )


def size_tests(solutions: list[Record], rng: random.Random) -> Record:
    """Gives each solution one of the predicates that no shipped one has."""

    def test() -> Record:
        index, size = rng.choice([0, 1, 3]), _size(rng)
        return rng.choice(
            [
                {
                    "type": rng.choice(["SizeGreaterThan", "SizeLessThan", "SizeEqual"]),
                    "index": index,
                    "value": size,
                },
                {"type": "SizeMultiple", "index": index, "value": rng.choice([2, 3, 8])},
                {"type": "SizeInRange", "index": index, "value": {"min": size, "max": size * 16}},
                {"type": "BatchSizeEqual", "index": 0, "value": 1},
                {"type": "BatchSizeMultiple", "index": 0, "value": 2},
                {"type": "MaxProblemSizeGreaterThan", "value": size},
            ]
        )

    for solution in solutions:
        solution["problemPredicate"]["value"].append(
            rng.choice(
                [
                    test(),
                    test(),
                    {"type": "Not", "value": test()},
                    {"type": "Or", "value": [test(), test()]},
                ]
            )
        )
    return _grid(solutions, rng)


def mlp(solutions: list[Record], rng: random.Random, count: int = 73, width: int = 64) -> Record:
    """With random weights. None of its solutions refuses any size."""

    def layer(inputs: int, outputs: int) -> Record:
        return {
            "weight": [rng.gauss(0, inputs**-0.5) for _ in range(inputs * outputs)],
            "bias": [rng.gauss(0, 0.1) for _ in range(outputs)],
        }

    for output, solution in enumerate(solutions):
        solution.update(libraryLogicIndex=output, problemPredicate=TRUE)
        solution["sizeMapping"]["globalSplitU"] = 1
    scale = [4000.0, 4000.0, 4000.0, 8.0, 5.0, 70.0, 70.0, 70.0, 8.0, 200.0, 80.0, 1.0]
    return {
        "type": "MLPClassification",
        "table": [solution["index"] for solution in solutions[:count]],
        "problemFeatures": _properties(*SIZES),
        "mlp": {
            "scaler": {"mean": scale, "scale": scale},
            "res_blocks": [
                {
                    "linear1": layer(12, width),
                    "linear2": layer(width, width),
                    "res": layer(12, width),
                }
            ],
            "dense": layer(width, count),
        },
    }


class Maker:
    def __init__(self, library: Path):
        self._library = library
        self._solutions: list[Record] = msgpack.unpackb((library / SOURCE).read_bytes())[
            "solutions"
        ]
        for solution in self._solutions:
            tests = solution["problemPredicate"]["value"]
            tests[:] = [test for test in tests if test["type"] not in KINDS]

    def write(self, folder: Path, architecture: str, change: Change, seed: int) -> Path:
        """A library of one part, whose node is what `change` returns."""
        folder.mkdir(exist_ok=True)
        for file in folder.iterdir():
            file.unlink()
        solutions = copy.deepcopy(self._solutions)
        for solution in solutions:
            solution["hardwarePredicate"]["value"]["value"] = architecture
        node = change(solutions, random.Random(seed))
        stem = SOURCE.removesuffix(".dat")
        (folder / SOURCE).write_bytes(msgpack.packb({"solutions": solutions, "library": node}))
        (folder / f"TensileLibrary_lazy_{architecture}.dat").write_bytes(
            msgpack.packb({"solutions": [], "library": {"type": "Placeholder", "value": stem}})
        )
        (folder / "TensileLiteLibrary_lazy_Mapping.dat").write_bytes(
            msgpack.packb({solutions[0]["index"]: stem})
        )
        return folder
