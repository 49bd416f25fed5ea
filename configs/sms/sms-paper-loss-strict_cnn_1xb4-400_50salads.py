_base_ = ['sms-paper-loss_cnn_1xb4-400_50salads.py']

# This loss leaves background near zero, so put the border well above that.
model = dict(decoder=dict(levels=[(-0.5, 4), (-1, 2), (-1.5, 2), (-2, 1)]))
