"""Damaged draws are never read, and the run's own command makes them again."""

import re
import shutil
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest

from chain_files import kept
from running import draws_done, files
from support import ROOT, arrays, assert_same_draws, complaint, mcsweep, need, table

CHAINS = ["run", "--model", "funnel", "--sampler", "hmc", "--step-size", "0.1,0.3", "--chains", 3,
          "--warmup", 40, "--thin", 2, "--save-warmup", "--threads", 1]
RUN = [*CHAINS, "--draws", 300]
LONG = ["run", "--step-size", "1,4", "--chains", 2, "--draws", 70_000, "--threads", 1]
WAVES = ["run", "--step-size", "0.3:20:6", "--chains", 4, "--draws", 3000, "--keep", "best",
         "--max-disk", "3M", "--threads", 1]
CHECKED = ("posterior", "sample_stats", "warmup_posterior", "warmup_sample_stats", "chain_stats")


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    path = tmp_path_factory.mktemp("sound") / "sound.h5"
    mcsweep(*RUN, "-o", path)
    return path


def damage(path, name, place, zeros=0):
    """Flips a bit of one value, or zeroes some bytes from it on, as a disk would."""
    with h5py.File(path) as file:
        data = file[name]
        index = np.ravel_multi_index((*place, *[0] * (data.ndim - len(place))), data.shape)
        offset = data.id.get_offset() + index * data.dtype.itemsize
    with open(path, "r+b") as file:
        file.seek(offset)
        flipped = bytes([file.read(1)[0] ^ 1])
        file.seek(offset)
        file.write(bytes(zeros) or flipped)


def damaged_copy(sound, *where, **how):
    damage(shutil.copy(sound, "run.h5"), *where, **how)
    return "run.h5"


def assert_mended(command, sound, **options):
    assert "mending run.h5" in mcsweep(*command, "-o", "run.h5", **options).stderr
    assert_same_draws("run.h5", sound)
    assert table("curve", "run.h5").equals(table("curve", sound))
    assert "already finished" in mcsweep(*command, "-o", "run.h5").stderr
    assert [name for name in files() if name.startswith("run.h5")] == ["run.h5"]


def checksum(row):
    """As docs/file-format.md defines it."""
    z = row.ravel().view(f"u{row.itemsize}").astype("u8")
    z = z + np.arange(1, z.size + 1, dtype="u8") * np.uint64(0x9E3779B97F4A7C15)
    return ((z & np.uint64(0xFFFFFFFF)) * (z >> np.uint64(32))).sum()


def test_the_checksums_are_as_documented(sound):
    with h5py.File(sound) as file:
        names, sums = list(file["checksums/array"].asstr()), file["checksums/sums"][...]
    newest = sums[sums[:, 1, 2, names.index("draws")].argmax(), 1, 2]
    stored = arrays(sound, CHECKED)
    del stored["chain_stats/draws_done"]
    assert list(newest[1:3]) == [300, 20] and set(names[3:]) == set(stored)
    for name, values in stored.items():
        assert newest[names.index(name)] == checksum(values[1, 2]), name


@pytest.mark.parametrize("name, place, zeros", [
    ("posterior/v", (1, 2, 299), 0), ("posterior/x", (1, 2, 17, 3), 4096),
    ("sample_stats/diverging", (1, 2, 0), 0), ("sample_stats/n_steps", (1, 2, 5), 40),
    ("warmup_posterior/v", (1, 2, 19), 0), ("chain_stats/evaluations", (1, 2), 0),
    ("chain_stats/draws_done", (1, 2), 8), ("checksums/sums", (0, 1, 2, 4), 0)])
def test_damage_is_refused_and_mended(name, place, zeros, sound):
    damaged_copy(sound, name, place, zeros=zeros)
    message = complaint("extract", "run.h5", "-o", "copy.h5")
    assert "chain 2 at step size 0.3" in message and "command mends it" in message
    assert files() == ["run.h5"]
    assert_mended(RUN, sound)


def test_every_reader_refuses_what_it_reads_and_only_that(sound):
    damaged_copy(sound, "posterior/x", (1, 0, 101, 7))
    damage("run.h5", "sample_stats/lp", (0, 1, 3))
    for command in [["reduce"], ["report", "-o", "page.html"], ["extract", "-o", "draws.csv"],
                    ["reduce", "--thin", 7, "--discard", 50, "--variables", "x[8]"]]:
        assert "is damaged" in complaint(*command, "run.h5")
    damaged_copy(sound, "posterior/x", (1, 0, 101, 7))
    assert table("variables", "run.h5", "--variables", "v").equals(
        table("variables", sound, "--variables", "v"))
    mcsweep("extract", "run.h5", "--step-size", 0.1, "-o", "one.h5")


def test_chains_longer_than_one_read():
    mcsweep(*LONG, "-o", "sound.h5")
    mcsweep("reduce", "sound.h5", "--discard", 40_000, "--thin", 3)
    for name, draw in [("posterior/x", 69_999), ("sample_stats/lp", 40_000)]:
        assert name in complaint("reduce", damaged_copy("sound.h5", name, (1, 1, draw)))
    assert_mended(LONG, "sound.h5")


@pytest.mark.slow
@pytest.mark.parametrize("chain", range(3))
def test_ranks_share_the_checking_and_the_mending(chain, sound):
    damaged_copy(sound, "posterior/x", (1, chain, 250, 7 - 3 * chain))
    assert f"chain {chain} " in mcsweep("reduce", "run.h5", ranks=3, status=2).stderr
    assert_mended(RUN, sound, ranks=2)


@pytest.mark.parametrize("name, place", [
    ("records/words", (40,)), ("summary/mean", (1, 0)), ("posterior/chain", (1,)),
    ("checkpoint/records", (0, 0, 1, 9))])
def test_damaged_tables_labels_and_states_are_mended(name, place, sound):
    damaged_copy(sound, name, place)
    if name == "records/words":
        assert "only its draws" in mcsweep("report", "run.h5", "-o", "page.html").stderr
    assert_mended(RUN, sound)
    for name, values in arrays(sound, ["summary"]).items():
        np.testing.assert_array_equal(arrays("run.h5", ["summary"])[name], values)


def test_a_statistic_that_has_lost_a_dimension_is_not_just_left_out(sound):
    with h5py.File(shutil.copy(sound, "run.h5"), "r+") as file:
        file["sample_stats/diverging"].dims[1].detach_scale(file["sample_stats/chain"])
    assert "diverging in /sample_stats has lost a dimension" in complaint("reduce", "run.h5")
    assert_mended(RUN, sound)


@pytest.mark.slow
def test_a_run_whose_settings_cannot_all_be_read_is_not_taken_for_another(sound):
    """HDF5 keeps attributes in blocks that begin with these signatures."""
    contents = sound.read_bytes()
    refused = 0
    for block in re.finditer(b"BTLF|FHDB", contents):
        flipped = bytearray(contents)
        flipped[block.start() + 30] ^= 1
        Path("run.h5").write_bytes(flipped)
        result = mcsweep(*RUN, "-o", "run.h5", status=None)
        assert result.returncode == 0 or "is damaged" in result.stderr, result.stderr
        refused += result.returncode == 2
    assert refused > 0


def test_an_extension_mends_what_it_copies(sound):
    mcsweep(*CHAINS, "--draws", 100, "-o", "run.h5")
    damage("run.h5", "posterior/v", (0, 1, 50))
    assert "chain 1 at step size 0.1" in mcsweep(*RUN, "-o", "run.h5").stderr
    assert_same_draws("run.h5", sound)
    mcsweep("extract", "run.h5", "-o", "copy.h5")


@pytest.mark.slow
@pytest.mark.unsanitized
def test_a_backup_with_a_checkpoint_newer_than_its_draws_goes_back_to_the_older():
    run = ["run", "--step-size", 2, "--chains", 2, "--warmup", 0, "--draws", 400, "--thin", 100_000,
           "--threads", 1]
    stop = [*run, "--max-time", "0.03s", "-o", "run.h5"]
    older = newer = 0
    while not newer > older > 100:
        if newer > 0:
            backup = arrays("run.h5.partial")["posterior/x"]
        mcsweep(*stop, status=75)
        older, newer = newer, draws_done("run.h5.partial")
    with h5py.File("run.h5.partial", "r+") as file:
        file["posterior/x"][...] = backup
    assert "command mends it" in mcsweep("reduce", "run.h5", status=2).stderr
    assert "damaged" in mcsweep(*stop, status=75).stderr
    assert draws_done("run.h5.partial") >= older
    mcsweep(*run, "-o", "run.h5")
    mcsweep(*run, "-o", "sound.h5")
    assert_same_draws("run.h5", "sound.h5")


@pytest.mark.parametrize("name, place, status", [
    ("posterior/x", (0, 3, 7), 2), ("records/words", (900,), 0), ("exact/mean", (1,), 2)])
def test_keep_best_is_mended_with_all_its_rows(name, place, status):
    mcsweep(*WAVES, "-o", "sound.h5")
    assert "command mends" in mcsweep("reduce", damaged_copy("sound.h5", name, place),
                                      status=status).stderr
    assert_mended(WAVES, "sound.h5")


@pytest.mark.slow
def test_generated_quantities_are_checked_in_their_own_groups():
    run = ["run", ROOT / "configs/predictive.yaml", "--draws", 100, "--threads", 1]
    mcsweep(*run, "-o", "sound.h5")
    damaged_copy("sound.h5", "log_likelihood/log_lik", (1, 7))
    assert "log_lik of chain 1" in complaint("extract", "run.h5", "-o", "copy.h5")
    assert_mended(run, "sound.h5")
    mcsweep("extract", "run.h5", "-o", "copy.h5")


def test_checksums_survive_extracting_joining_and_repacking(sound):
    for part in 1, 2:
        mcsweep(*RUN, "--shard", f"{part}/2", "-o", f"{part}.h5")
    mcsweep("extract", "1.h5", "2.h5", "-o", "joined.h5")
    mcsweep("extract", "joined.h5", "--step-size", 0.3, "--variables", "v,x[2]", "--thin", 3,
            "--discard", 10, "-o", "cut.h5")
    for path, place in [("joined.h5", (1, 2, 9)), ("cut.h5", (2, 9)), (sound, (1, 2, 9))]:
        expected = table("variables", path)
        damaged_copy(path, "posterior/v", place)
        for source, copy in [(path, "packed.h5"), ("run.h5", "bad.h5")]:
            subprocess.run([need("h5repack"), "-f", "GZIP=1", source, copy], check=True)
        assert table("variables", "packed.h5").equals(expected)
        for copy in "run.h5", "bad.h5":
            assert "/posterior/v of chain 2 at step size 0.3" in complaint("reduce", copy)


def test_a_run_of_an_earlier_sampler_is_left_to_its_release_and_still_opens():
    run = ["run", "--step-size", "1,3", "--chains", 2, "--warmup", 0, "--thin", 100_000]
    path = kept("version-1-unfinished.h5").rename("run.h5.partial")
    before = path.read_bytes()
    refusal = complaint(*run, "--draws", 40, "-o", "run.h5")
    assert "mcsweep 0.1.0, whose rwm" in refusal and "continue it with that release" in refusal
    assert path.read_bytes() == before
    assert list(table("curve", path).step_size) == [1, 3]


def test_a_run_without_checksums_gains_them_when_extended():
    run = ["run", "--step-size", "1,3", "--chains", 2, "--warmup", 0]
    mcsweep(*run, "--draws", 40, "-o", "run.h5")
    with h5py.File("run.h5", "r+") as file:
        del file["checksums"]
    assert "already finished" in mcsweep(*run, "--draws", 40, "-o", "run.h5").stderr
    assert "damaged" not in mcsweep(*run, "--draws", 42, "-o", "run.h5").stderr
    mcsweep(*run, "--draws", 42, "-o", "sound.h5")
    assert_same_draws("run.h5", "sound.h5")
    mcsweep("reduce", "run.h5")
    damage("run.h5", "posterior/x", (0, 0, 0))
    assert "is damaged" in complaint("reduce", "run.h5")
