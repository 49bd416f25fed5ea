# For a few dozen videos. The cosine follows `max_iters`.
train_cfg = dict(type='SeekableTrainLoop', max_iters=1000, val_interval=200)
optim_wrapper = dict(optimizer=dict(type='Adam', lr=0.01, fused=True))
param_scheduler = dict(type='CosineAnnealingLR', by_epoch=False)
