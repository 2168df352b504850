#!/bin/bash
#SBATCH --job-name=recovery
#SBATCH --array=1-4
#SBATCH --cpus-per-task=4
#SBATCH --time=01:00:00
#SBATCH --requeue

# One shard for each task of the array, which must count from 1. README.md shows how to submit it.
# The folder is named after the job, so a requeued task resumes and a new job starts afresh.
set -euo pipefail

pytest --erbench -n "${SLURM_CPUS_PER_TASK:-0}" --erbench-min-recovery=0 \
  --erbench-shard="$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_COUNT" \
  --erbench-json="results/$SLURM_ARRAY_JOB_ID/shard-$SLURM_ARRAY_TASK_ID.json" --erbench-resume
