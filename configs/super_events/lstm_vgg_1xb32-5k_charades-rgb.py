_base_ = ['baseline_vgg_1xb32-5k_charades-rgb.py']

model = dict(head=dict(type='LSTMHead'))
