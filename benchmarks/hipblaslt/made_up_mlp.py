"""No shipped library has an MLP node, so this puts one with random weights into a copy of one."""
import random
from pathlib import Path

import msgpack

DEVICE = "gfx1100:48"
KIND = "TN,f16,f16,f16"
PARTS = "TensileLibrary_HH_HH_*_Alik_Bljk_Cijk_Dijk_gfx1100.dat"
WIDTH = 64


def _with_mlp(file: Path, seed: int) -> dict:
    rng = random.Random(seed)

    def layer(inputs: int, outputs: int) -> dict:
        return {"weight": [rng.gauss(0, inputs ** -0.5) for _ in range(inputs * outputs)],
                "bias": [rng.gauss(0, 0.1) for _ in range(outputs)]}

    part = msgpack.unpackb(file.read_bytes())
    for output, solution in enumerate(part["solutions"]):
        solution.update(libraryLogicIndex=output, problemPredicate={"type": "TruePred"})
        solution["sizeMapping"]["globalSplitU"] = 1
    count = len(part["solutions"])
    scale = [4000.0, 4000.0, 4000.0, 8.0, 5.0, 70.0, 70.0, 70.0, 8.0, 200.0, 80.0, 1.0]
    part["library"] = {
        "type": "MLPClassification",
        "table": [solution["index"] for solution in part["solutions"]],
        "problemFeatures": [{"type": name, "index": 0} for name in ("FreeSizeA", "FreeSizeB", "BatchSize", "BoundSize")],
        "mlp": {"scaler": {"mean": scale, "scale": scale},
                "res_blocks": [{"linear1": layer(12, WIDTH), "linear2": layer(WIDTH, WIDTH), "res": layer(12, WIDTH)}],
                "dense": layer(WIDTH, count)}}
    return part


def write(library: Path, folder: Path, seed: int) -> int:
    """Returns how many solutions a node ranks. None of them refuses any size."""
    folder.mkdir()
    parts = {file.name: _with_mlp(file, seed) for file in library.glob(PARTS)}
    for file in library.iterdir():
        if file.name in parts:
            (folder / file.name).write_bytes(msgpack.packb(parts[file.name]))
        else:
            (folder / file.name).symlink_to(file)
    return max(len(part["solutions"]) for part in parts.values())
