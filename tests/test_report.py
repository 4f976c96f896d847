"""mcsweep report: the plots are read back and compared with the draws."""

import gzip
import os
import subprocess
import xml.etree.ElementTree as ET
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.signal import lfilter

from pages import SVG, Page, Plot, report, strokes
from support import (PROGRAM, ROOT, arrays, assert_same_draws, command, complaint, environment,
                     little_room, mcsweep, table)

STEPS = [0.2, 0.6, 1.5, 4, 10, 30]
SHOWN = [0.6, 4, 30]
QUICK = ["--chains", 4, "--warmup", 100, "--draws", 200, "--step-size", "1,3"]
NAMES = ["<script>alert(1)</script>", '"><img src=x onerror=alert(1)>', "a&amp;b", "]]><!--", "σ²",
         "%s%n"]


@pytest.fixture(scope="module")
def mixture(tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "mixture.h5"
    mcsweep("run", "--step-size", ",".join(map(str, STEPS)), "--chains", 6, "--draws", 12000,
            "--warmup", 2000, "--save-warmup", "-o", path)
    return path


@pytest.fixture(scope="module")
def page(mixture):
    mcsweep("report", mixture)
    return Page(mixture.with_suffix(".html"))


def draws_at(path, step, group="posterior"):
    return arrays(path)[f"{group}/x"][STEPS.index(step)]


def write_chains(columns, path="chains.csv"):
    """From arrays over chain and draw."""
    chain, draw = np.indices(next(iter(columns.values())).shape).reshape(2, -1)
    values = {name: array.ravel() for name, array in columns.items()}
    pd.DataFrame({"chain": chain, "draw": draw, **values}).to_csv(path, index=False, na_rep="nan")
    return path


def centres(markers):
    return [[float(marker.get("cx")), float(marker.get("cy"))] for marker in markers]


def traced(plot):
    start = next(i for i, text in enumerate(plot.texts) if text.startswith("chain "))
    return [int(text.split()[-1]) for text in plot.texts[start:start + len(plot.find("chain"))]]


def test_the_answer_comes_first(mixture, page):
    answer = page.texts("h1")[0]
    assert answer.startswith("Converged. Recommended step size: 4 ")
    assert answer.removeprefix("Converged. ") in mcsweep("reduce", mixture).stdout
    assert page.texts("main")[0].lstrip().startswith(answer)


def test_the_curve_shows_the_table(mixture, page):
    curve, plot = table("curve", mixture), page.plots[0]
    curve[["ess_per_eval", "ess_per_eval_se"]] *= 1000
    assert "ESS per 1000 evaluations" in plot.texts
    assert np.allclose(page.table("curve")["ess/1000 evals"].astype(float), curve.ess_per_eval,
                       atol=0.01)
    *markers, ring = plot.data("circle")
    expected = curve[["acceptance", "ess_per_eval"]].to_numpy()
    assert np.allclose(plot.values(centres(markers)), expected, rtol=0, atol=[1e-3, 0.03])
    assert [marker.get("fill") != "#fff" for marker in markers] == list(curve.converged == 1)
    assert 0 < curve.converged.sum() < len(curve)
    assert centres([ring]) == centres([markers[curve.recommended.argmax()]])
    tops = [bar[1, 1] for bar in plot.lines("error")[::3]]
    assert np.allclose(tops, curve.ess_per_eval + 2 * curve.ess_per_eval_se, rtol=0, atol=0.03)
    assert plot.lines("guide", -1)[0][0, 0] == pytest.approx(0.234, abs=1e-3)


def test_the_plots_beside_the_curve(mixture, page):
    curve, (ess, acceptance, rhat) = table("curve", mixture), page.plots[1:4]
    found = ess.values(centres(ess.data("circle")[:-1]), log=True)
    assert np.allclose(found, curve[["step_size", "ess_min"]], rtol=0.03)
    found = acceptance.values(centres(acceptance.data("circle")[:-1]))
    assert np.allclose(found[:, 1], curve.acceptance, atol=3e-3)
    limit = strokes(rhat.find("guide")[0])[0][0, 1]
    assert [y > limit for _, y in centres(rhat.data("circle")[:-1])] == list(curve.rhat_max < 1.01)


def test_three_step_sizes_stand_side_by_side(page):
    for kind in "trace", "close-up", "histogram", "autocorrelation", "ranks", "scatter":
        titles = [next(text for text in plot.texts if text.startswith("step size"))
                  for plot in page.named(f"{kind} of x[1]")]
        assert titles == ["step size 0.6: too small", "step size 4: best",
                          "step size 30: too large"]


def test_the_summary_is_that_of_reduce(mixture, page):
    shown = page.table("summary")
    full = table("variables", mixture).set_index(["step_size", "variable"])
    assert len(shown) == 6
    for row in shown.itertuples():
        expected = full.loc[float(row.step_size), row.variable]
        assert float(row.mean) == pytest.approx(expected["mean"], abs=0.005)
        assert float(row.rhat) == pytest.approx(expected.rhat, abs=0.0005)
        assert float(row.ess_bulk) == round(expected.ess_bulk)
        assert float(row.exact_mean) == pytest.approx(expected.exact_mean)


def test_traces_follow_the_chains_and_shade_the_warmup(mixture, page):
    plot = page.named("trace of x[2]")[0]
    whole = np.concatenate([draws_at(mixture, 0.6, "warmup_posterior"), draws_at(mixture, 0.6)], 1)
    assert table("chains", mixture, "--step-size", 0.6).chain[0] in traced(plot)
    for strip, chain in enumerate(traced(plot)):
        line, = plot.lines("chain", 3 - strip, strip=strip)
        values = whole[chain, :, 1]
        assert [line[:, 1].min(), line[:, 1].max()] == pytest.approx(
            [values.min(), values.max()], abs=0.06)
        assert line[line[:, 1].argmax(), 0] == pytest.approx(values.argmax() - 1999, abs=400)
    shade, = plot.lines("warmup")
    assert [shade[:, 0].min(), shade[:, 0].max()] == pytest.approx([-2000, 0], abs=40)


def test_a_thinned_trace_keeps_a_single_spike_and_jump():
    values = np.random.default_rng(1).normal(size=(1, 100_000))
    values[0, 60_000:] += 30
    values[0, [12_345, 77_777]] = 90, -60
    plot, = report(write_chains({"y": values})).named("trace")
    line, = plot.lines("chain")
    assert len(line) < 600
    assert line[line[:, 1].argmax()] == pytest.approx([12_345, 90], rel=0.01)
    assert line[line[:, 1].argmin()] == pytest.approx([77_777, -60], rel=0.01)
    later = line[(line[:, 0] > 20_000) & (line[:, 1] > 15)]
    assert later[0, 0] == pytest.approx(60_000, abs=400)


def test_histograms_lie_under_the_exact_density(mixture, page):
    for step, plot in zip(SHOWN, page.named("histogram of x[1]")):
        outline, = plot.lines("bars")
        edges, heights = outline[1::2, 0], outline[1:-1:2, 1]
        values = draws_at(mixture, step)[..., 0]
        even = np.linspace(edges[0], edges[-1], len(edges))
        shares = np.histogram(values, even)[0] / values.size
        assert np.allclose(np.cumsum(heights * np.diff(even)), np.cumsum(shares), atol=0.006)
        x, density = plot.lines("exact")[0].T
        exact = 0.4 * stats.norm.pdf(x, -2, 1) + 0.6 * stats.norm.pdf(x, 2.5, 0.8**0.5)
        assert np.allclose(density, exact, atol=0.002)


def test_whole_values_get_a_bin_each():
    values = np.random.default_rng(2).binomial(4, 0.5, size=(2, 500))
    outline, = report(write_chains({"k": values})).named("histogram")[0].lines("bars")
    assert np.allclose(outline[1:-1:2, 1], np.bincount(values.ravel()) / 1000, atol=0.001)


@pytest.mark.parametrize("phi", [-0.6, 0.98])
def test_autocorrelation_bars(phi):
    noise = np.random.default_rng(3).normal(size=(4, 31_000))
    values = lfilter([1], [1, -phi], noise)[:, 1000:]
    plot, = report(write_chains({"y": values})).named("autocorrelation")
    lags, heights = np.array(plot.lines("bars"))[:, 1].T
    lags = np.rint(np.rint(lags[1]) * np.arange(len(lags)))
    assert abs(phi)**lags[-1] < 0.05
    # Four times Bartlett's standard error at long lags.
    assert np.allclose(heights, phi**lags, atol=4 * np.sqrt((1 + phi**2) / (1 - phi**2) / 120_000))


def test_rank_plots(mixture, page):
    plot = page.named("ranks of x[1]")[0]
    values = draws_at(mixture, 0.6)[..., 0]
    ranks = stats.rankdata(values).reshape(values.shape) / values.size
    for row, chain in enumerate(traced(page.named("trace of x[1]")[0])):
        heights = np.array([box[0, 1] - box[1, 1] for box in strokes(plot.find("bars")[row])])
        expected = np.histogram(ranks[chain], 20, (0, 1))[0] / values.shape[1]
        assert np.allclose(heights / heights.sum(), expected, atol=0.0015)


def test_tied_draws_that_agree_follow_the_dashed_line():
    chains = np.tile([[0, 0, 0, 1], [0, 1, 0, 0]], 50)
    plot, = report(write_chains({"k": chains})).named("ranks")
    tops = [box[1, 1] for box in strokes(plot.find("bars")[0])]
    levels = [strokes(guide)[0][0, 1] for guide in plot.find("guide")]
    assert len(set(np.round(tops, 1))) == 3
    # Coordinates are written in tenths of a pixel.
    assert abs(np.subtract.outer(tops, levels)).min(axis=1).max() < 0.15


def test_modes_and_crossings(mixture, page):
    means, sds = np.array([[-2, -1.5], [2.5, 2]]), np.sqrt([[1, 0.6], [0.8, 1.2]])
    shown = page.table("modes")
    for row, step in enumerate(SHOWN):
        x = draws_at(mixture, step)[..., None, :]
        odds = np.diff(stats.norm.logpdf(x, means, sds).sum(-1) + np.log([0.4, 0.6]))[..., 0]
        crossings = [np.count_nonzero(np.diff(chain[abs(chain) >= np.log(1000)] > 0))
                     for chain in odds]
        assert float(shown["mode 2"][row]) == pytest.approx((odds > 0).mean(), abs=0.0005)
        assert int(shown["crossings"][row]) == sum(crossings)
        assert int(shown["chains that crossed"][row]) == np.count_nonzero(crossings)
    assert list(shown["mode 1"][3:].astype(float)) == [0.4, -2, -1.5]


@pytest.mark.parametrize("count", [7, 1500])
def test_the_scatter_marks_divergences(count):
    rng = np.random.default_rng(4)
    a, b = rng.normal(size=(2, 2, 2000))
    diverged = a > np.sort(a.ravel())[-count - 1]
    others = {f"other{i}": rng.normal(size=a.shape) + [[0], [1]] for i in range(9)}
    b = np.where(diverged, abs(b), b * (1 + (b < 0)))
    b[diverged] += 0.5
    page = report(write_chains({**others, "a": a, "b": b, "divergent__": 1 * diverged}))
    plot, = page.named("scatter")
    assert plot.name == "scatter of a and b" or count == 7 and "of a and" in plot.name
    b = {"b": b, **others}[plot.name.split()[-1]]
    ticks = page.named("trace of a")[0].lines("divergences", -1)
    assert np.abs(np.array(ticks)[:, :1, 0] - 1 - np.flatnonzero(diverged[0])).min(1).max() < 2
    corners = [marker.get("points").replace(",", " ").split() for marker in plot.data("polygon")]
    marks = plot.values(np.array(corners, float).reshape(-1, 4, 2).mean(1))
    assert len(marks) == (7 if count == 7 else 375)
    assert any(text.endswith(f"{count:,} divergences") for text in plot.texts)
    dots = np.array(plot.lines("dots"))[:, 0]
    for spots, among in (marks, diverged), (dots, np.isfinite(a)):
        assert np.hypot(spots[:, :1] - a[among], spots[:, 1:] - b[among]).min(1).max() < 0.01


def test_the_worst_variables_are_shown_unless_others_are_chosen():
    rng = np.random.default_rng(5)
    columns = {f"v{i}": rng.normal(size=(4, 200)) for i in range(300)}
    slow = [f"v{i}" for i in (299, 0, 150, 151, 17, 80, 222, 64)]
    for name, shift in zip(slow, [3, 2.5, 2.1, 1.7, 1.4, 1.1, 0.9, 0.7]):
        columns[name] = columns["v1"] + [[shift], [0], [0], [0]]
    path = write_chains(columns)
    page = report(path)
    assert page.texts("h3") == slow
    for name, plot in zip(slow, page.named("trace")):
        assert plot.lines("chain", 3)[0][:, 1].max() == pytest.approx(columns[name][0].max(), 0.01)
    chosen = [f"v{i}" for i in range(30, 42)]
    assert len(page.named("trace")) > 100 and "no room to plot" in page.source
    page = report(path, "--variables", ",".join(chosen))
    folded = page.texts("details[@class='variable']/summary")
    assert len(folded) == 4 and sorted(page.texts("h3") + folded) == chosen


def test_rows_findings_and_contents_lead_to_their_plots():
    mcsweep("run", "--model", "funnel", "--set", "dim=25", "--sampler", "nuts", "--chains", 8,
            "--draws", 300, "--warmup", 200, "-o", "run.h5")
    page = report("run.h5")
    parts = {"#" + part.get("id"): part for part in page.root.iterfind(".//*[@id]")}
    assert {link.get("href") for link in page.root.iter("a")} <= set(parts)
    assert len(page.named("trace")) == 26 and len(page.texts("nav/a")) == 5

    def plotted(link):
        return parts[link.get("href")].find(".//svg").get("aria-label")
    rows = page.root.findall(".//td/a")
    assert len(rows) == 8 + 26
    assert all(plotted(link) == "trace of " + "".join(link.itertext()) for link in rows)
    assert page.texts("h1")[0].startswith("Not converged")
    finding, = (item for item in page.root.iter("li") if "R-hat of v" in "".join(item.itertext()))
    assert plotted(finding.find("a")) == "trace of v"
    assert {"rhat", "ess_bulk", "bfmi_min"} <= set(page.texts("dt"))


def test_runs_of_other_samplers_and_dimensions_are_compared():
    normal = ["--model", "normal", "--step-size", "0.5,1,2", "--chains", 4, "--draws", 5000]
    mcsweep("run", *normal, "--set", "dim=1", "-o", "a.h5")
    mcsweep("run", *normal, "--set", "dim=3", "-o", "b.h5")
    mcsweep("run", *normal, "--set", "dim=3", "--sampler", "mala", "-o", "c.h5")
    page = report("a.h5", "b.h5", "c.h5")
    plot = page.plots[0]
    assert plot.texts[:3] == ["rwm, dim: 1", "rwm, dim: 3", "mala, dim: 3"]
    assert len({bars.get("stroke") for bars in plot.find("error")}) == 3
    rates = [plot.lines("guide", i)[0][0, 0] for i in (-3, -2, -1)]
    assert rates == pytest.approx([0.44, 0.234, 0.574], abs=1e-3)
    assert "efficient" not in page.texts("h1")[0] and len(page.texts("pre")) == 3
    assert report("b.h5", "c.h5").texts("h1")[0].startswith("Most efficient of the 2 runs: mala")
    assert report("b.h5", "c.h5", "--variables", "x[1]").texts("h1")[0].startswith(
        "Judged on only 1 of the 3 variables: Most efficient")
    thinned = report("b.h5", "c.h5", "--thin", 2).texts("h1")[0]
    assert "efficient" not in thinned and "Thinned runs cannot be ranked" in thinned


def test_the_headline_names_no_winner_that_is_wrong_or_within_error():
    modes = ["--set", "means=[[-9], [9]]", "--init=-9", "--chains", 4, "--draws", 5000]
    mcsweep("run", *modes, "--step-size", 2.4, "-o", "a.h5")
    mcsweep("run", *modes, "--sampler", "jump", "-o", "b.h5")
    assert report("a.h5", "b.h5").texts("h1") == ["Only one of the 2 runs converged: jump."]
    for name, warmup in ("c.h5", 1000), ("d.h5", 1001):
        mcsweep("run", "--model", "normal", "--step-size", 2.4, "--warmup", warmup, "-o", name,
                "--proposal-scale", 1 + warmup * 1e-9)
    assert "equally efficient, within error" in report("c.h5", "d.h5").texts("h1")[0]


@pytest.mark.parametrize("flags, traces", [
    (["--step-size", "auto", "--draws", 500], 2),
    (["--step-size", "1,2,3", "--chains", 1, "--draws", 500], 6),
    (["--step-size", "1,2", "--draws", 1], 4),
    (["--step-size", "1,2,4,8", "--draws", 500, "--keep", "best"], 2),
    (["--step-size", "1e-300,1e300", "--draws", 50], 4),
    (["--step-size", "0.1:10:1000", "--chains", 2, "--draws", 20], 6),
    (["--step-size", 2, "--chains", 100_000, "--draws", 6, "--superchains", 10], 2),
    (["--step-size", "0.01,0.03", "--model", "normal", "--set", "dim=10000", "--chains", 2,
      "--draws", 12], 118),
    (["--model", "beta", "--sampler", "tempering", "--draws", 100, "--chains", 2], 1),
], ids=lambda value: " ".join(map(str, value)) if isinstance(value, list) else "")
def test_every_shape_of_run(flags, traces):
    said = mcsweep("run", *flags, "--warmup", 10, "-o", "run.h5").stdout
    page = report("run.h5")
    assert len(page.named("trace")) == traces
    answer = page.texts("h1")[0].replace("Not converged", "NOT CONVERGED")
    assert answer.removeprefix("Converged. ") in " ".join(said.split())


@pytest.mark.parametrize("names", [["stan-1.csv", "stan-2.csv"], ["pymc.nc.gz"], ["posterior.csv"]])
def test_other_tools_chains(names):
    paths = [ROOT / "tests/files" / name for name in names]
    if paths[0].suffix == ".gz":
        Path("chains.nc").write_bytes(gzip.decompress(paths[0].read_bytes()))
        paths = ["chains.nc"]
    page, variables = report(*paths), set(table("variables", *paths).variable)
    assert len(page.named("trace")) == len(variables)
    assert set(page.texts("h3")) <= variables and not page.texts("pre")


def test_a_step_size_without_draws():
    mcsweep("run", "--step-size", "0.01,3", "--draws", 500, "--keep", "best", "-o", "run.h5")
    page = report("run.h5", "--step-size", 0.01)
    assert "keeps no draws" in page.source and len(page.table("summary")) == 2


def test_an_unfinished_run():
    mcsweep("run", "--step-size", "1,3", "--chains", 2, "--draws", 100_000, "--thin", 2000,
            "--warmup", 0, "--max-time", "0.3s", "--threads", 1, "-o", "run.h5", status=75)
    mcsweep("report", "run.h5.partial")
    page = Page("run.html")
    assert "unfinished" in page.texts("li")[-1] and page.named("trace")
    assert page.texts("pre")[0].endswith("-o run.h5")


def test_variables_without_ordinary_values():
    normal = np.random.default_rng(6).normal(size=(3, 100))
    page = report(write_chains({
        "constant": 0 * normal + 3, "nan": normal * np.nan, "zero": 0 * normal,
        "holes": np.where(normal > 1, np.nan, normal), "inf": np.where(normal > 1, np.inf, normal),
        "huge": np.tanh(normal) * 1.7e308, "tiny": normal * 1e-310, "far": 1e9 + normal * 1e-4,
    }))
    assert "All draws are equal." in page.named("histogram of constant")[0].texts
    assert "No draw is finite." in page.named("histogram of nan")[0].texts
    assert page.named("scatter")[0].name == "scatter of holes and inf"
    assert len(page.named("trace of holes")[0].lines("chain")) > 1
    for name, values in ("far", 1e9 + normal * 1e-4), ("huge", np.tanh(normal) * 1.7e308):
        labels = page.named(f"trace of {name}")[0].find("y")[0].iter(SVG + "text")
        ticks = [float(label.text.replace("−", "-")) for label in labels]
        assert len(set(ticks)) == len(ticks) > 1 and values.min() < ticks[1] < values.max()


def test_selections_apply(mixture):
    page = report(mixture, "--step-size", "best", "--variables", "x[2]", "--discard", 2000,
                  "--thin", 5, "--probs", 0.25)
    plot, = page.named("trace")
    assert plot.name == "trace of x[2] at step size 4"
    times = plot.lines("chain")[0][:, 0]
    assert times[times > 100].min() == pytest.approx(2000, abs=100)
    quartile = np.quantile(draws_at(mixture, 4)[:, 2000::5, 1], 0.25)
    assert float(page.table("summary").q25[0]) == pytest.approx(quartile, abs=0.005)
    assert page.texts("code")[0] == "--step-size best --variables 'x[2]' --discard 2000 --thin 5"


def test_ranks_threads_and_memory_change_nothing(mixture):
    alone = report(mixture, "--discard", 1, "--threads", 1).source
    assert report(mixture, "--discard", 1, "--threads", 3, "--memory", "1M").source == alone
    assert report(mixture, "--discard", 1, ranks=2).source == alone


def test_names_stay_text():
    rng = np.random.default_rng(7)
    path = write_chains({name: rng.normal(size=(2, 20)) for name in NAMES}, "<b>&.csv")
    page = report(path)
    assert page.texts("h3") == list(page.table("summary").variable) == NAMES
    assert [plot.name for plot in page.named("trace")] == [f"trace of {name}" for name in NAMES]
    assert len(page.texts("script")) == 1 and not page.texts("img") and not page.texts("b")


def test_bytes_that_are_no_text_are_spelled_out():
    name = b"a\x01\xff" + "\ufffe\u202e".encode()
    Path("chains.csv").write_text("chain,draw,y\n0,0,1\n0,1,2\n")
    os.rename("chains.csv", name)
    assert r"a\x01\xff\xef\xbf\xbe\xe2\x80\xae" in report(os.fsdecode(name)).texts("title")[0]


@pytest.mark.slow
def test_long_names_and_many_runs_stay_within_the_size():
    rng = np.random.default_rng(8)
    frame = pd.DataFrame(rng.normal(size=(3 * 4 * 600, 45)),
                         columns=[f"{'&' * 3000}{i}" for i in range(45)])
    step, frame["chain"], frame["draw"] = np.indices((3, 4, 600)).reshape(3, -1)
    frame.insert(0, "step_size", step + 1)
    frame.to_csv("wide.csv", index=False, float_format="%.2f")
    assert len(report("wide.csv", "--variables", "*").named("trace")) > 3 * 16
    paths = [write_chains({f"y{i}": rng.normal(size=(2, 10))}, f"{i}.csv") for i in range(40)]
    assert "first 28 of 40 runs" in report(*paths).source


@pytest.mark.parametrize("data", ["it's $(touch harm) `x` \\.csv", "line\nbreak 'a\\b'.csv"])
def test_the_command_repeats_the_run(data):
    Path(data).write_text("x,y\n1,2\n2,3.5\n3,3\n4,6\n5,5.5\n")
    Path("run.yaml").write_text("model: linreg\ninit: [-1, 1, 2]\nstep_size: [0.3, 1]\nthin: 2\n"
                                "proposal_scale: [1, 0.3, 1]\nsave_warmup: true\nwarmup: 50\n"
                                "draws: 60\nchains: 4\nseed: 18446744073709551615\n")
    mcsweep("run", "run.yaml", "--data", data, "-o", "my run.h5")
    repeat(report("my run.h5"), "my run.h5")
    assert not Path("harm").exists()


def repeat(page, *paths):
    for path in paths:
        os.rename(path, f"{path}.first")
    script = f'mcsweep() {{ "{PROGRAM}" "$@"; }}\n' + "\n".join(page.texts("pre"))
    subprocess.run(["bash", "-ec", script], check=True, capture_output=True, env=environment())
    for path in paths:
        assert_same_draws(path, f"{path}.first")


def test_each_pooled_file_has_its_command():
    for seed in 1, 2:
        mcsweep("run", "--model", "normal", "--set", "dim=2", "--set", "sd=[1, 3]", "--step-size",
                "auto", "--chains", 2, "--draws", 50, "--seed", seed, "-o", f"{seed}.h5")
    repeat(report("1.h5", "2.h5"), "1.h5", "2.h5")


def test_the_command_works_where_the_run_was_made_wherever_the_report_was(monkeypatch):
    Path("made").mkdir()
    Path("made/line.csv").write_text("x,y\n1,2\n2,3.5\n3,3\n4,6\n")
    mcsweep("run", "--model", "linreg", "--data", "line.csv", *QUICK, "-o", "run.h5", cwd="made")
    page = report("made/run.h5")
    monkeypatch.chdir("made")
    repeat(page, "run.h5")


def test_an_extract_has_no_command(mixture):
    mcsweep("extract", mixture, "--step-size", 4, "--discard", 11_000, "-o", "cut.h5")
    page = report("cut.h5")
    assert page.named("shares") and not page.texts("pre")


def test_other_files_are_not_overwritten():
    mcsweep("run", *QUICK, "-o", "run.h5")
    Path("run.html").write_text("<p>my notes")
    Path("link.html").symlink_to("run.h5")
    Path("folder.html").mkdir()
    for flags in [], ["-o", "link.html"]:
        assert "no earlier report" in complaint("report", "run.h5", *flags)
    assert "not a regular file" in complaint("report", "run.h5", "-o", "folder.html")
    assert "names no format" in complaint("report", "run.h5", "-o", "run.h5")
    assert "cannot write" in complaint("report", "run.h5", "-o", "absent/run.html")
    assert Path("run.html").read_text() == "<p>my notes" and h5py.is_hdf5("run.h5")


def test_an_earlier_report_is_replaced_whole_or_not_at_all():
    mcsweep("run", *QUICK, "-o", "run.h5")
    earlier = report("run.h5", "--step-size", 1).source
    Path("page.html").chmod(0o600)
    Path("link.html").symlink_to("page.html")
    failed = subprocess.run(command("report", "run.h5", "-o", "link.html"), preexec_fn=little_room,
                            capture_output=True, text=True)
    assert failed.returncode == 1 and "cannot write link.html" in failed.stderr
    assert Path("page.html").read_text() == earlier
    assert sorted(os.listdir()) == ["link.html", "page.html", "run.h5"]
    mcsweep("report", "run.h5", "-o", "link.html")
    assert Path("page.html").read_text() == mcsweep("report", "run.h5", "-o", "-").stdout != earlier
    assert Path("page.html").stat().st_mode & 0o777 == 0o600


def test_the_curve_as_a_picture(mixture, page):
    for _ in range(2):
        mcsweep("report", mixture, "-o", "curve.svg")
    plots = [Plot(svg) for svg in ET.parse("curve.svg").getroot().iterfind(f"*/{SVG}svg")]
    legend = ["converged", "not converged", "recommended"]  # hidden until the plot is saved
    assert [plots[0].texts, *(legend + plot.texts for plot in plots[1:])] == [
        plot.texts for plot in page.plots[:4]]


@pytest.mark.slow
def test_the_picture_in_the_docs_is_current():
    mcsweep("run", ROOT / "configs/mixture.yaml")
    mcsweep("report", "mixture.h5", "-o", "curve.svg")
    ours, kept = (Plot(ET.parse(path).getroot().find(f"*/{SVG}svg"))
                  for path in ("curve.svg", ROOT / "docs/curve.svg"))
    # Within sampling error, so that a change to the random streams does not call for a new one.
    assert np.allclose(*(plot.values(centres(plot.data("circle")[:-1])) for plot in (ours, kept)),
                       rtol=0, atol=[0.02, 6])
