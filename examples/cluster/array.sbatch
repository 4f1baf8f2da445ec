#!/bin/sh
# Sixteen tasks with one GPU each, and no MPI. To redo some: sbatch --array=3,7 array.sbatch
# When all have ended: kernsel results merge tuning/part-*.db -o tuning/results.db --no-locks
#SBATCH --job-name=tune
#SBATCH --array=0-15
#SBATCH --gpus=1
#SBATCH --time=4:00:00
#SBATCH --requeue
exec ./tune_job tuning --shard "$SLURM_ARRAY_TASK_ID/16"
