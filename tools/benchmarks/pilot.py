"""How much of NUTS's efficiency a short warm-up keeps after a pilot."""

from collections.abc import Iterator

from .harness import ROOT, Row, run, shared
from .samplers import curve


def bench_short_warmup() -> Iterator[Row]:
    for model in sorted((ROOT / "configs/posteriors").glob("*.c")):
        flags: list[object] = ["--model", model, "--sampler", "nuts",
                               "--data", shared("posteriors", model.stem, "data.json")]
        name = model.stem.split("-")[0]
        run(*flags)
        usual = curve("ess_per_eval")[0]
        run(*flags, "--pilot", "auto", "--warmup", 100)
        short = curve("ess_per_eval")[0]
        yield Row(f"{name}: ESS per evaluation with `--pilot auto --warmup 100`",
                  short / usual, "x the default warm-up", f"{short:.3f} against {usual:.3f}",
                  at_least=0.9)
