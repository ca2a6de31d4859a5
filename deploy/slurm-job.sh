#!/bin/bash
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=16
#SBATCH --exclusive
#SBATCH --time=01:00:00
#
# Measures a threaded program on a node of its own, and stores the run:
#
#     joulebook login                              # once, with a writer's token that does not expire
#     sbatch slurm-job.sh ./lulesh -s 40
#
# If the node cannot reach the server, the run waits in your home folder until `joulebook sync` on a login node.
set -eu

export OMP_NUM_THREADS=$SLURM_CPUS_PER_TASK
joulebook measure --application "$(basename "$1")" --system "$SLURM_CLUSTER_NAME-$SLURM_JOB_PARTITION" \
    --input "${*:2}" --retry 60 -- "$@"
