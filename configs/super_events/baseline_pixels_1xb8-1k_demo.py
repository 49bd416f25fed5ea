_base_ = ['superevents_pixels_1xb8-1k_demo.py']

model = dict(head=dict(context=None))
