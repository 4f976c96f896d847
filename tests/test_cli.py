"""Commands, help, and how configs and data reach a run."""

import re
import subprocess
from pathlib import Path

import h5py
import pytest
from support import PROGRAM, assert_same_draws, mcsweep, need, complaint

COMMANDS = ["run", "check", "reduce", "extract", "report", "status", "compile", "list"]
BRIEF = ["--step-size", 1, "--chains", 2, "--warmup", 10, "--draws", 20]


def flags_in(text):
    return set(re.findall(r"--[a-z][a-z-]+", text))


def test_version():
    assert re.fullmatch(r"mcsweep \d+\.\d+\.\d+\n", mcsweep("--version").stdout)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_of_each_command(command):
    assert f"\n  {command} " in mcsweep("--help").stdout
    text = mcsweep(command, "--draws", "many", "-h").stdout
    assert text.startswith(f"Usage: mcsweep {command}")
    assert max(map(len, text.partition("Example:")[0].splitlines()[1:])) <= 80


def test_help_names_the_step_size_as_papers_do():
    assert re.search(r"--step-size GRID +The proposal scale σ_prop", mcsweep("help", "run").stdout)


def test_list_gives_models_and_samplers_with_their_settings():
    text = mcsweep("list").stdout
    assert re.search(r"\n  student_t .*\n +nu \(3\)", text)
    assert re.search(r"\n  rwm (.|\n)*step_size=0.1:10:9", text)


def test_man_page_is_valid_and_has_every_flag():
    page = subprocess.run(
        [need("groff"), "-man", "-ww", "-Tutf8", "-P-cbou"], input=mcsweep("help", "man").stdout,
        capture_output=True, text=True, check=True,
    )
    assert page.stderr == ""
    assert flags_in(page.stdout) == flags_in(mcsweep("help", "markdown").stdout)


@pytest.mark.parametrize("typed, offered", [
    ("re", "reduce report"),
    ("run --max-t", "--max-time"),
    ("run --keep b", "best"),
    ("reduce --di", "--discard"),
    ("run conf", ""),
])
def test_completion(typed, offered):
    script = mcsweep("help", "completion").stdout + """
        COMP_WORDS=(mcsweep "$@") COMP_CWORD=$#
        _mcsweep mcsweep "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        echo "${COMPREPLY[@]}"
    """
    words = subprocess.check_output(["bash", "-c", script, "bash", *typed.split()], text=True)
    assert words.strip() == offered


@pytest.mark.parametrize("words, message", [
    ([], "no command"),
    (["rnu"], "did you mean run?"),
    (["run.yaml"], "as in 'mcsweep run run.yaml'"),
    (["reduce"], "no file is named"),
    (["list", "all"], "'all' is one argument too many"),
    (["run", "."], "Is a directory"),
    (["run", "--sampler", "a\n\x1b[2J"], r"'a\x0a\x1b[2J' is not one of"),
])
def test_misuse_gets_one_line(words, message):
    assert message in complaint(*words)
    assert not list(Path().iterdir())


def test_a_flaw_is_reported_once_on_many_ranks():
    Path("run.yaml").write_text("seed: 1\nchian: 2\n")
    result = mcsweep("run", "run.yaml", ranks=3, status=2)
    assert result.stderr.count("run.yaml, line 2: unknown key 'chian'; did you mean chains?") == 1


def test_lost_output_is_a_failure():
    with open("/dev/full", "w") as full:
        result = subprocess.run([PROGRAM, "list"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert result.returncode == 1 and "cannot write to standard output" in result.stderr


def test_paths_follow_the_config_and_flags_win():
    folder = Path("my study")
    folder.mkdir()
    (folder / "d.csv").write_text("Trial\r\ny;x\r\n1,5;1\r\n2,5;2\r\n2;3\r\n4;4\r\n5,5;5\r\n")
    (folder / "starts.csv").write_text("Sigma,B,A\n2,1,0\n")
    (folder / "line.yaml").write_text("model: linreg\ndata: d.csv\ninit: starts.csv\nseed: 5\n")
    mcsweep("run", folder / "line.yaml", "--seed", 2**64 - 1, *BRIEF)
    mcsweep("run", "--model", "linreg", "--set", "x=1,2,3,4,5", "--set", "y=1.5,2.5,2,4,5.5",
            "--init", "0,1,2", "--seed", 2**64 - 1, *BRIEF)
    assert_same_draws("line.h5", "linreg.h5")
    with h5py.File("line.h5") as file:
        assert file.attrs["seed"] == 2**64 - 1


def test_config_and_data_may_be_pipes():
    script = """ "$0" run <(echo model: normal) --data <(echo '{"dim": 3}') "$@" """
    subprocess.run(["bash", "-c", script, PROGRAM, *map(str, BRIEF)], check=True)
    with h5py.File("normal.h5") as file:
        assert file["posterior/x"].shape == (1, 2, 20, 3)
