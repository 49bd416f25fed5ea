# Configs add `in_channels` and `num_classes`.
model = dict(
    type='TemporalLocalizer',
    head=dict(
        type='StartMiddleEndHead',
        loss=dict(type='StructuredWindowLoss', cls_weight=0.5, background_weight=1.0),
    ),
    decoder=dict(type='DistinctWindowDecoder'),
)
