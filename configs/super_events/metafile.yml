# No results are listed for the paper's benchmarks, since none has been reproduced.
Collections:
  - Name: Super-events
    README: configs/super_events/README.md
    Paper:
      Title: Learning Latent Super-Events to Detect Multiple Activities in Videos
      URL: https://arxiv.org/abs/1712.01938

Models:
  - Name: baseline_cnn_1xb8-1k_50salads
    Config: configs/super_events/baseline_cnn_1xb8-1k_50salads.py
    In Collection: Super-events
    Results:
      - Task: Temporal Action Localization
        Dataset: 50 Salads (mean of five folds)
        Metrics:
          frame_mAP: 47.1
          segment_mAP: 44.5
  - Name: lstm_cnn_1xb8-1k_50salads
    Config: configs/super_events/lstm_cnn_1xb8-1k_50salads.py
    In Collection: Super-events
    Results:
      - Task: Temporal Action Localization
        Dataset: 50 Salads (mean of five folds)
        Metrics:
          frame_mAP: 55.1
          segment_mAP: 45.8
  - Name: max-pool_cnn_1xb8-1k_50salads
    Config: configs/super_events/max-pool_cnn_1xb8-1k_50salads.py
    In Collection: Super-events
    Results:
      - Task: Temporal Action Localization
        Dataset: 50 Salads (mean of five folds)
        Metrics:
          frame_mAP: 51.0
          segment_mAP: 47.2
  - Name: mean-pool_cnn_1xb8-1k_50salads
    Config: configs/super_events/mean-pool_cnn_1xb8-1k_50salads.py
    In Collection: Super-events
    Results:
      - Task: Temporal Action Localization
        Dataset: 50 Salads (mean of five folds)
        Metrics:
          frame_mAP: 49.5
          segment_mAP: 43.5
  - Name: pyramid_cnn_1xb8-1k_50salads
    Config: configs/super_events/pyramid_cnn_1xb8-1k_50salads.py
    In Collection: Super-events
    Results:
      - Task: Temporal Action Localization
        Dataset: 50 Salads (mean of five folds)
        Metrics:
          frame_mAP: 49.3
          segment_mAP: 43.2
  - Name: superevents_cnn_1xb8-1k_50salads
    Config: configs/super_events/superevents_cnn_1xb8-1k_50salads.py
    In Collection: Super-events
    Results:
      - Task: Temporal Action Localization
        Dataset: 50 Salads (mean of five folds)
        Metrics:
          frame_mAP: 48.5
          segment_mAP: 42.7
  - Name: superevents-per-class_cnn_1xb8-1k_50salads
    Config: configs/super_events/superevents-per-class_cnn_1xb8-1k_50salads.py
    In Collection: Super-events
    Results:
      - Task: Temporal Action Localization
        Dataset: 50 Salads (mean of five folds)
        Metrics:
          frame_mAP: 46.5
          segment_mAP: 41.7
  - Name: superevents-relative_cnn_1xb8-1k_50salads
    Config: configs/super_events/superevents-relative_cnn_1xb8-1k_50salads.py
    In Collection: Super-events
    Results:
      - Task: Temporal Action Localization
        Dataset: 50 Salads (mean of five folds)
        Metrics:
          frame_mAP: 54.9
          segment_mAP: 44.0
  - Name: superevents-two-stream_cnn_1xb8-1k_50salads
    Config: configs/super_events/superevents-two-stream_cnn_1xb8-1k_50salads.py
    In Collection: Super-events
    Results:
      - Task: Temporal Action Localization
        Dataset: 50 Salads (mean of five folds)
        Metrics:
          frame_mAP: 49.3
          segment_mAP: 43.7
  - Name: superevents-wide_cnn_1xb8-1k_50salads
    Config: configs/super_events/superevents-wide_cnn_1xb8-1k_50salads.py
    In Collection: Super-events
    Results:
      - Task: Temporal Action Localization
        Dataset: 50 Salads (mean of five folds)
        Metrics:
          frame_mAP: 49.5
          segment_mAP: 43.2
  - Name: baseline_i3d_1xb32-5k_ava-flow
    Config: configs/super_events/baseline_i3d_1xb32-5k_ava-flow.py
    In Collection: Super-events
  - Name: lstm_i3d_1xb32-5k_ava-flow
    Config: configs/super_events/lstm_i3d_1xb32-5k_ava-flow.py
    In Collection: Super-events
  - Name: superevents_i3d_1xb32-5k_ava-flow
    Config: configs/super_events/superevents_i3d_1xb32-5k_ava-flow.py
    In Collection: Super-events
  - Name: baseline_i3d_1xb32-5k_ava-rgb
    Config: configs/super_events/baseline_i3d_1xb32-5k_ava-rgb.py
    In Collection: Super-events
  - Name: lstm_i3d_1xb32-5k_ava-rgb
    Config: configs/super_events/lstm_i3d_1xb32-5k_ava-rgb.py
    In Collection: Super-events
  - Name: superevents_i3d_1xb32-5k_ava-rgb
    Config: configs/super_events/superevents_i3d_1xb32-5k_ava-rgb.py
    In Collection: Super-events
  - Name: baseline_i3d_1xb32-5k_ava-two-stream
    Config: configs/super_events/baseline_i3d_1xb32-5k_ava-two-stream.py
    In Collection: Super-events
  - Name: lstm_i3d_1xb32-5k_ava-two-stream
    Config: configs/super_events/lstm_i3d_1xb32-5k_ava-two-stream.py
    In Collection: Super-events
  - Name: superevents_i3d_1xb32-5k_ava-two-stream
    Config: configs/super_events/superevents_i3d_1xb32-5k_ava-two-stream.py
    In Collection: Super-events
  - Name: baseline_i3d_1xb32-5k_charades-flow
    Config: configs/super_events/baseline_i3d_1xb32-5k_charades-flow.py
    In Collection: Super-events
  - Name: lstm_i3d_1xb32-5k_charades-flow
    Config: configs/super_events/lstm_i3d_1xb32-5k_charades-flow.py
    In Collection: Super-events
  - Name: superevents_i3d_1xb32-5k_charades-flow
    Config: configs/super_events/superevents_i3d_1xb32-5k_charades-flow.py
    In Collection: Super-events
  - Name: baseline_i3d-ft_1xb32-5k_charades-flow
    Config: configs/super_events/baseline_i3d-ft_1xb32-5k_charades-flow.py
    In Collection: Super-events
  - Name: lstm_i3d-ft_1xb32-5k_charades-flow
    Config: configs/super_events/lstm_i3d-ft_1xb32-5k_charades-flow.py
    In Collection: Super-events
  - Name: superevents_i3d-ft_1xb32-5k_charades-flow
    Config: configs/super_events/superevents_i3d-ft_1xb32-5k_charades-flow.py
    In Collection: Super-events
  - Name: baseline_vgg_1xb32-5k_charades-flow
    Config: configs/super_events/baseline_vgg_1xb32-5k_charades-flow.py
    In Collection: Super-events
  - Name: lstm_vgg_1xb32-5k_charades-flow
    Config: configs/super_events/lstm_vgg_1xb32-5k_charades-flow.py
    In Collection: Super-events
  - Name: superevents_vgg_1xb32-5k_charades-flow
    Config: configs/super_events/superevents_vgg_1xb32-5k_charades-flow.py
    In Collection: Super-events
  - Name: baseline_i3d_1xb32-5k_charades-rgb
    Config: configs/super_events/baseline_i3d_1xb32-5k_charades-rgb.py
    In Collection: Super-events
  - Name: lstm_i3d_1xb32-5k_charades-rgb
    Config: configs/super_events/lstm_i3d_1xb32-5k_charades-rgb.py
    In Collection: Super-events
  - Name: superevents_i3d_1xb32-5k_charades-rgb
    Config: configs/super_events/superevents_i3d_1xb32-5k_charades-rgb.py
    In Collection: Super-events
  - Name: baseline_i3d-ft_1xb32-5k_charades-rgb
    Config: configs/super_events/baseline_i3d-ft_1xb32-5k_charades-rgb.py
    In Collection: Super-events
  - Name: lstm_i3d-ft_1xb32-5k_charades-rgb
    Config: configs/super_events/lstm_i3d-ft_1xb32-5k_charades-rgb.py
    In Collection: Super-events
  - Name: superevents_i3d-ft_1xb32-5k_charades-rgb
    Config: configs/super_events/superevents_i3d-ft_1xb32-5k_charades-rgb.py
    In Collection: Super-events
  - Name: baseline_vgg_1xb32-5k_charades-rgb
    Config: configs/super_events/baseline_vgg_1xb32-5k_charades-rgb.py
    In Collection: Super-events
  - Name: lstm_vgg_1xb32-5k_charades-rgb
    Config: configs/super_events/lstm_vgg_1xb32-5k_charades-rgb.py
    In Collection: Super-events
  - Name: superevents_vgg_1xb32-5k_charades-rgb
    Config: configs/super_events/superevents_vgg_1xb32-5k_charades-rgb.py
    In Collection: Super-events
  - Name: baseline_i3d_1xb32-5k_charades-two-stream
    Config: configs/super_events/baseline_i3d_1xb32-5k_charades-two-stream.py
    In Collection: Super-events
  - Name: lstm_i3d_1xb32-5k_charades-two-stream
    Config: configs/super_events/lstm_i3d_1xb32-5k_charades-two-stream.py
    In Collection: Super-events
  - Name: superevents_i3d_1xb32-5k_charades-two-stream
    Config: configs/super_events/superevents_i3d_1xb32-5k_charades-two-stream.py
    In Collection: Super-events
  - Name: baseline_i3d-ft_1xb32-5k_charades-two-stream
    Config: configs/super_events/baseline_i3d-ft_1xb32-5k_charades-two-stream.py
    In Collection: Super-events
  - Name: lstm_i3d-ft_1xb32-5k_charades-two-stream
    Config: configs/super_events/lstm_i3d-ft_1xb32-5k_charades-two-stream.py
    In Collection: Super-events
  - Name: pyramid_i3d-ft_1xb32-5k_charades-two-stream
    Config: configs/super_events/pyramid_i3d-ft_1xb32-5k_charades-two-stream.py
    In Collection: Super-events
  - Name: superevents_i3d-ft_1xb32-5k_charades-two-stream
    Config: configs/super_events/superevents_i3d-ft_1xb32-5k_charades-two-stream.py
    In Collection: Super-events
  - Name: baseline_vgg_1xb32-5k_charades-two-stream
    Config: configs/super_events/baseline_vgg_1xb32-5k_charades-two-stream.py
    In Collection: Super-events
  - Name: lstm_vgg_1xb32-5k_charades-two-stream
    Config: configs/super_events/lstm_vgg_1xb32-5k_charades-two-stream.py
    In Collection: Super-events
  - Name: superevents_vgg_1xb32-5k_charades-two-stream
    Config: configs/super_events/superevents_vgg_1xb32-5k_charades-two-stream.py
    In Collection: Super-events
  - Name: baseline_i3d_1xb32-5k_multithumos-two-stream
    Config: configs/super_events/baseline_i3d_1xb32-5k_multithumos-two-stream.py
    In Collection: Super-events
  - Name: lstm_i3d_1xb32-5k_multithumos-two-stream
    Config: configs/super_events/lstm_i3d_1xb32-5k_multithumos-two-stream.py
    In Collection: Super-events
  - Name: max-pool_i3d_1xb32-5k_multithumos-two-stream
    Config: configs/super_events/max-pool_i3d_1xb32-5k_multithumos-two-stream.py
    In Collection: Super-events
  - Name: mean-pool_i3d_1xb32-5k_multithumos-two-stream
    Config: configs/super_events/mean-pool_i3d_1xb32-5k_multithumos-two-stream.py
    In Collection: Super-events
  - Name: pyramid_i3d_1xb32-5k_multithumos-two-stream
    Config: configs/super_events/pyramid_i3d_1xb32-5k_multithumos-two-stream.py
    In Collection: Super-events
  - Name: superevents_i3d_1xb32-5k_multithumos-two-stream
    Config: configs/super_events/superevents_i3d_1xb32-5k_multithumos-two-stream.py
    In Collection: Super-events
  - Name: superevents-per-class_i3d_1xb32-5k_multithumos-two-stream
    Config: configs/super_events/superevents-per-class_i3d_1xb32-5k_multithumos-two-stream.py
    In Collection: Super-events
  - Name: superevents-relative_i3d_1xb32-5k_multithumos-two-stream
    Config: configs/super_events/superevents-relative_i3d_1xb32-5k_multithumos-two-stream.py
    In Collection: Super-events
  - Name: baseline_pixels_1xb8-1k_demo
    Config: configs/super_events/baseline_pixels_1xb8-1k_demo.py
    In Collection: Super-events
  - Name: superevents_pixels_1xb8-1k_demo
    Config: configs/super_events/superevents_pixels_1xb8-1k_demo.py
    In Collection: Super-events
