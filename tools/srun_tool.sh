#!/usr/bin/env bash
# What slurm_train.sh and slurm_test.sh share. They set `tool`, then source this file.
gpus=${GPUS:-8}
per_node=${GPUS_PER_NODE:-$((gpus < 8 ? gpus : 8))}
read -ra extra <<< "${SRUN_ARGS:-}"
export MASTER_PORT=${MASTER_PORT:-$((12000 + RANDOM % 20000))}

exec srun --partition="$1" --job-name="$2" --kill-on-bad-exit=1 \
    --gres="gpu:$per_node" --ntasks="$gpus" --ntasks-per-node="$per_node" \
    --cpus-per-task="${CPUS_PER_TASK:-4}" ${extra[@]+"${extra[@]}"} \
    "${PYTHON:-python}" -u "$(dirname "$0")/$tool.py" "${@:3}" --launcher slurm
