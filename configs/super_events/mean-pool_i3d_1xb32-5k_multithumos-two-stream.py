_base_ = ['baseline_i3d_1xb32-5k_multithumos-two-stream.py']

model = dict(head=dict(head=dict(context=dict(type='GlobalMeanContext'))))
