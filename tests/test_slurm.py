"""The job scripts, under a real SLURM with two virtual nodes."""

import os
import subprocess
from pathlib import Path

import pytest

from support import PROGRAM, ROOT, assert_same_draws, environment, mcsweep, need, table

pytestmark = pytest.mark.slow

SWEEP = ["--chains", "12", "--step-size", "1,4", "--thin", "4e4", "--draws", "400"]
HELPERS = r"""
set -eux
state() { squeue --noheader --states=all --jobs="$1" --format=%T | sort -u; }
is() { [[ $(state "$1") == "$2" ]]; }
within() {
    for _ in $(seq 900); do "$@" && return; sleep 0.1; done
    cat slurm-*
    return 1
} 2>/dev/null
submit() { sbatch --parsable --nodes=2 --cpus-per-task=1 "$JOBS/sweep.sbatch" "$@"; }
"""


def on_cluster(script, *arguments, **variables):
    need("slurmctld")
    if os.geteuid() != 0 or subprocess.run(["unshare", "--net", "true"]).returncode:
        pytest.skip("a private SLURM needs root and network namespaces")
    variables |= {"WITH_SLURM_NODES": "2", "MCSWEEP": str(PROGRAM), "JOBS": str(ROOT / "jobs")}
    result = subprocess.run([ROOT / "tests/with-slurm", "bash", "-c", HELPERS + script, "-",
                             *arguments],
                            env=environment(variables), capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.mark.parametrize("launcher", ["", "mpirun --bind-to none"])
def test_warning_requeue_and_finish(launcher):
    log = on_cluster("""
        job=$(submit "$@" -o run.h5)
        within test -e run.h5.partial
        scancel --batch --signal=USR1 "$job"
        within is "$job" COMPLETED
        scontrol show job "$job"
        cat slurm-*
    """, *SWEEP, MCSWEEP_LAUNCHER=launcher)
    assert "Restarts=1" in log and "continuing" in log and log.count("2 ranks x 1 thread") == 2
    mcsweep("run", *SWEEP, "-o", "straight.h5")
    assert_same_draws("run.h5", "straight.h5")


def test_a_cancelled_job_stays_cancelled_and_restarts_are_capped():
    log = on_cluster("""
        job=$(submit --thin 1e9 -o cancelled.h5)
        within test -e cancelled.h5.partial
        scancel "$job"
        capped=$(MCSWEEP_MAX_RESTARTS=1 submit --thin 1e9 --max-time 0.3s -o capped.h5)
        within is "$capped" FAILED
        within is "$job" CANCELLED
        scontrol show job "$job"
        cat "slurm-$capped.out"
    """)
    assert "Restarts=0" in log and "Unfinished after 1 restarts" in log


@pytest.mark.parametrize("what", [["--step-size", "0.5:8:7"], ["--sampler", "nuts"],
                                  ["--pilot", "auto"]])
def test_an_array_equals_one_job(what):
    sweep = ["--chains", "7", *what, "--draws", "3000"]
    log = on_cluster("""
        join=$("$JOBS/submit-array" -n 2 --cpus-per-task=1 3 joined.h5 "$@" | grep -o 'job [0-9]*')
        within is "${join#job }" COMPLETED
        cat slurm-*
    """, *sweep)
    assert log.count("2 ranks x 1 thread") == 3 + ("--pilot" in what)
    mcsweep("run", *sweep, "-o", "single.h5")
    assert_same_draws("joined.h5", "single.h5")
    assert table("curve", "joined.h5").equals(table("curve", "single.h5"))


def test_srun_without_mpi_is_refused():
    log = on_cluster('! srun --ntasks=2 "$MCSWEEP" run 2>&1; test ! -e mixture.h5')
    assert "--mpi=pmix" in log


@pytest.mark.parametrize("default", ["none", "pmi2"])
def test_the_job_obeys_its_submitter_and_finds_a_launcher(default):
    """On the second site, srun has no PMIx."""
    log = on_cluster("""
        mkdir bin
        printf '#!/bin/sh\\ncase "$*" in *pmix*) exit 1;; esac\\nexec %s "$@"' \\
            "$(command -v srun)" >bin/srun
        [[ $WITH_SLURM_CONF == *none ]] || chmod +x bin/srun
        kept=$(compgen -e | grep -E '^(OMPI_|SLURM_CONF|MCSWEEP$|.SAN_)' | paste -sd,)
        job=$(sbatch --parsable --nodes 2 --ntasks-per-node 2 --cpus-per-task 1 \\
            --export="$kept,PATH=$PWD/bin:$PATH" "$JOBS/sweep.sbatch" --draws 100 -o run.h5)
        within is "$job" COMPLETED
        job=$(MCSWEEP=/no/such/program submit)
        within is "$job" FAILED
        cat slurm-*
    """, WITH_SLURM_CONF=f"MpiDefault={default}")
    assert "4 ranks x 1 thread" in log and "Set MCSWEEP to the program" in log


def test_srun_keeps_the_environment_of_a_job_that_exported_none():
    log = on_cluster("""
        printf '#!/bin/sh\\necho "threads $OMP_NUM_THREADS"' >program
        chmod +x program
        SLURM_EXPORT_ENV=NONE MCSWEEP=$PWD/program MCSWEEP_LAUNCHER=srun \\
            salloc --cpus-per-task 3 "$JOBS/sweep.sbatch"
    """)
    assert "threads 3" in log


@pytest.mark.parametrize("kind", ["none", "pmix"])
def test_a_command_typed_in_an_interactive_step_runs_alone(kind):
    Path("typed").write_text('timeout 20 "$MCSWEEP" run --draws 99 -o alone.h5 2>alone.log; exit\n')
    Path("task").write_text('"$MCSWEEP" run --draws 100 -o both.h5 2>>both.log; true\n')
    on_cluster("""
        script -qec "srun --mpi=$1 -n 2 --pty bash --norc" /dev/null <typed
        [[ $1 == none ]] || script -qec "srun --mpi=$1 -n 2 --pty bash task" /dev/null
    """, kind)
    assert "1 rank x" in Path("alone.log").read_text() and Path("alone.h5").exists()
    assert kind == "none" or "2 ranks x" in Path("both.log").read_text()
