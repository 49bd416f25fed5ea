_base_ = ['sms-late-fusion_i3d_1xb32-22k_thumos14-two-stream.py']

custom_hooks = [dict(type='JointStreamsHook', begin=20000)]
