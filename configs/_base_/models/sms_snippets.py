_base_ = ['sms.py']

# The paper's decoder.
model = dict(
    decoder=dict(type='SnippetWindowDecoder', seconds=20, stride=2, k=100, iou=0.6)
)
