#!/bin/bash
# sbatch [SBATCH OPTIONS] jobs/sweep.sbatch CONFIG [FLAGS]
#
# Runs a sweep on ranks and threads. When SLURM warns of the time limit, it takes a checkpoint and
# requeues itself. In a job array, %a in a flag stands for the element's index.
#
#   MCSWEEP               the program (default: mcsweep on PATH)
#   MCSWEEP_LAUNCHER      such as 'mpirun --bind-to none' (default: the first that works of srun
#                         with the site's kind of MPI, with PMIx, with PMI-2, and mpirun)
#   MCSWEEP_MAX_RESTARTS  default 20
#
#SBATCH --job-name=mcsweep
#SBATCH --cpus-per-task=2
#SBATCH --time=01:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
set -u

readonly stopped=75 killed_by_warning=138
program=${MCSWEEP:-mcsweep}
export OMP_NUM_THREADS=${SLURM_CPUS_PER_TASK:-1}
# After sbatch --export=NONE, srun would pass on none of this script's environment.
export SLURM_EXPORT_ENV=ALL

# Which launcher works depends on the site and on how the MPI library was built. Ranks that have
# found each other print one version between them.
find_launcher() {
    # Some versions of srun do not inherit --cpus-per-task.
    local srun="srun --cpus-per-task=$OMP_NUM_THREADS" choice said failures=''
    for choice in "$srun" "$srun --mpi=pmix" "$srun --mpi=pmi2" "mpirun --bind-to none"; do
        read -ra launcher <<<"$choice"
        said=$(timeout 120 "${launcher[@]}" "$program" --version 2>&1 </dev/null) &&
            (($(grep -c '^mcsweep [0-9]' <<<"$said") == 1)) && return
        failures+="$choice:"$'\n'"$(head -n 5 <<<"$said")"$'\n'
    done
    echo "${failures}None of these starts $program. Set MCSWEEP to the program, and" \
        "MCSWEEP_LAUNCHER to the command that starts programs of its MPI library here." >&2
    exit 2
}

job=$SLURM_JOB_ID
if [[ ${SLURM_ARRAY_JOB_ID:-} ]]; then
    # The last element's own id is also the whole array's.
    job=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID
    set -- "${@//'%a'/$SLURM_ARRAY_TASK_ID}"
fi

# A trap runs only while the shell is in wait. TERM has no trap, so a cancelled job stays cancelled.
pid='' woken='' status=$killed_by_warning
trap 'woken=1; [[ $pid ]] && kill -USR1 "$pid"' USR1
read -ra launcher <<<"${MCSWEEP_LAUNCHER:-}"
((${#launcher[@]})) || find_launcher
if [[ ! $woken ]]; then
    "${launcher[@]}" "$program" run "$@" &
    pid=$!
fi
while [[ $pid ]]; do
    woken=''
    wait "$pid"
    status=$?
    [[ $woken ]] || break
done

if ((status == stopped || status == killed_by_warning)); then
    restarts=${SLURM_RESTART_COUNT:-0}
    if ((restarts >= ${MCSWEEP_MAX_RESTARTS:-20})); then
        echo "Unfinished after $restarts restarts. Submit the same command to continue." >&2
    elif [[ $(squeue --noheader --jobs="$job" --format=%T) == RUNNING ]]; then
        scontrol requeue "$job"
    fi
fi
exit "$status"
