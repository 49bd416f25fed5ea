# Configs add `in_channels` and `num_classes`, and a `context` to the head.
model = dict(
    type='TemporalLocalizer',
    head=dict(type='PerFrameHead', dropout=0.5),
    decoder=dict(type='ContrastDecoder'),
)
