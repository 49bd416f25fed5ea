"""Two streams trained apart, then fine-tuned together, in one run."""

from typing import Any

from mmaction.registry import HOOKS
from mmengine.hooks import Hook
from mmengine.runner import Runner

from mmsuperevents.errors import InputError
from mmsuperevents.models.heads.two_stream import TwoStreamHead


@HOOKS.register_module()
class JointStreamsHook(Hook):
    """Moves a `TwoStreamHead`'s loss to the averaged logits after `begin` iterations."""

    def __init__(self, begin: int) -> None:
        self.begin = begin

    def before_train(self, runner: Runner) -> None:
        self.heads = [m for m in runner.model.modules() if isinstance(m, TwoStreamHead)]
        if not self.heads:
            raise InputError(
                'JointStreamsHook needs a TwoStreamHead. Take it out of `custom_hooks`.'
            )
        if self.begin >= runner.max_iters:
            raise InputError(
                f'JointStreamsHook begins at iteration {self.begin}, but training ends '
                f'at {runner.max_iters}. Lower `begin`, or set `custom_hooks=[]`.'
            )

    def before_train_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None
    ) -> None:
        for head in self.heads:
            head.joint = runner.iter >= self.begin
