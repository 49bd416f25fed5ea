"""The training loop."""

from typing import Any

import torch
from mmaction.registry import LOOPS
from mmengine.dist import all_gather_object, broadcast_object_list
from mmengine.hooks import LoggerHook
from mmengine.runner import IterBasedTrainLoop
from torch import Tensor

from mmsuperevents.datasets.samplers import SeekableSampler
from mmsuperevents.errors import InputError

from .allocator import reusing_memory

# MMEngine copies a scalar's whole history to append to it.
_HISTORY = 1000


@LOOPS.register_module()
class SeekableTrainLoop(IterBasedTrainLoop):
    """An iteration-based loop that resumes exactly and never waits for the device.

    Every random draw depends only on the seed, the iteration and the rank, so a resumed
    run needs no saved random state and replays no batch. Losses stay on the device
    until something needs them.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # MMEngine began at iteration 0, before it knew of a checkpoint.
        del self.dataloader_iterator
        self._pending: list[tuple[int, dict[str, Tensor], list[Any]]] = []

    @reusing_memory()
    def run(self) -> torch.nn.Module:
        runner = self.runner
        sampler = self.dataloader.sampler
        if not isinstance(sampler, SeekableSampler):
            raise InputError(
                'SeekableTrainLoop needs a SeekableSampler. Remove '
                "`train_dataloader.sampler`, or use one of MMEngine's loops."
            )
        seed = [runner.seed]
        broadcast_object_list(seed)
        sampler.seek(self._iter, seed[0])
        loggers = [hook for hook in runner.hooks if isinstance(hook, LoggerHook)]
        self._log_interval = loggers[0].interval if loggers else 50
        generators = [torch.default_generator]
        if torch.cuda.is_initialized():
            generators.append(
                torch.cuda.default_generators[torch.cuda.current_device()]
            )

        runner.call_hook('before_train')
        runner.call_hook('before_train_epoch')
        batches = iter(self.dataloader)
        runner.model.train()
        while self._iter < self._max_iters and not self.stop_training:
            batch = next(batches)
            for generator in generators:
                generator.manual_seed(hash((seed[0], self._iter, runner.rank)) % 2**32)
            self.run_iter(batch)
            self._decide_current_val_interval()
            due = self._iter % self.val_interval == 0 or self._iter == self._max_iters
            if runner.val_loop is not None and due and self._iter >= self.val_begin:
                self.check_losses()
                runner.val_loop.run()
                runner.model.train()
        self.check_losses()
        runner.call_hook('after_train_epoch')
        runner.call_hook('after_train')
        return runner.model

    def run_iter(self, data_batch: dict[str, Any]) -> None:
        """As MMEngine's, but hooks get `outputs=None`: see the message hub."""
        runner = self.runner
        about = dict(batch_idx=self._iter, data_batch=data_batch)
        runner.call_hook('before_train_iter', **about)
        losses = runner.model.train_step(data_batch, runner.optim_wrapper)
        losses = {name: value.detach() for name, value in losses.items()}
        self._pending.append((self._iter + 1, losses, data_batch['data_samples']))
        # The logger also writes a line at the end of the first epoch.
        done = self._iter + 1
        if done % self._log_interval == 0 or done == len(self.dataloader):
            self.check_losses()
        runner.call_hook('after_train_iter', **about, outputs=None)
        self._iter += 1

    def check_losses(self) -> None:
        """Log the pending losses, and stop at one that is not finite. On all ranks."""
        pending, self._pending = self._pending, []
        if not pending:
            return
        hub = self.runner.message_hub
        stacked = torch.stack(
            [v.float() for _, part, _ in pending for v in part.values()]
        )
        values = iter(stacked.tolist())
        faults = []
        for iteration, losses, samples in pending:
            row = dict(zip(losses, values))
            for name, value in row.items():
                hub.update_scalar(f'train/{name}', value)
            if not abs(row['loss']) < float('inf'):
                faults.append((iteration, sorted({s.annotation.id for s in samples})))
        for history in hub.log_scalars.values():
            history.max_length = _HISTORY
        faults = [fault for share in all_gather_object(faults) for fault in share]
        if faults:
            iteration, ids = min(faults)
            raise InputError(
                f'The loss is not finite at iteration {iteration}, on the videos '
                f'{", ".join(ids)}. Check their features for huge values, or lower the '
                'learning rate. No checkpoint was written after that iteration.'
            )
