_base_ = ['superevents_cnn_1xb8-1k_50salads.py']

# Widths that grow with the video, which is not in the paper.
model = dict(head=dict(context=dict(width_fraction=0.1)))
