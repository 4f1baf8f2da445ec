#!/bin/sh
# One rank for each GPU. Submit it again, at any size, to go on after a time limit or a kill.
#SBATCH --job-name=tune
#SBATCH --dependency=singleton
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=8
#SBATCH --gpus-per-node=8
#SBATCH --cpus-per-task=2
#SBATCH --time=4:00:00
#SBATCH --requeue
exec srun --cpus-per-task=2 --kill-on-bad-exit ./tune_job tuning
