Collections:
  - Name: Temporal Gaussian Mixture
    README: configs/tgm/README.md
    Paper:
      Title: Temporal Gaussian Mixture Layer for Videos
      URL: https://arxiv.org/abs/1803.06316

Models:
  - Name: tgm-superevents_cnn_1xb4-400_50salads
    Config: configs/tgm/tgm-superevents_cnn_1xb4-400_50salads.py
    In Collection: Temporal Gaussian Mixture
  - Name: tgm-superevents_i3d_1xb4-20k_multithumos-two-stream
    Config: configs/tgm/tgm-superevents_i3d_1xb4-20k_multithumos-two-stream.py
    In Collection: Temporal Gaussian Mixture
