# No results are listed for THUMOS14, since none has been reproduced.
Collections:
  - Name: Structured maximal sums
    README: configs/sms/README.md
    Paper:
      Title: Temporal Action Localization by Structured Maximal Sums
      URL: https://arxiv.org/abs/1704.04671

Models:
  - Name: baseline_cnn_1xb4-400_50salads
    Config: configs/sms/baseline_cnn_1xb4-400_50salads.py
    In Collection: Structured maximal sums
    Results:
      - Task: Temporal Action Localization
        Dataset: 50 Salads (mean of five folds)
        Metrics:
          frame_mAP: 53.6
          segment_mAP: 45.1
  - Name: baseline_i3d_1xb32-22k_thumos14-two-stream
    Config: configs/sms/baseline_i3d_1xb32-22k_thumos14-two-stream.py
    In Collection: Structured maximal sums
  - Name: sms-clips_cnn_1xb4-400_50salads
    Config: configs/sms/sms-clips_cnn_1xb4-400_50salads.py
    In Collection: Structured maximal sums
    Results:
      - Task: Temporal Action Localization
        Dataset: 50 Salads (mean of five folds)
        Metrics:
          frame_mAP: 49.5
          segment_mAP: 42.0
  - Name: sms-distinct_i3d_1xb32-22k_thumos14-two-stream
    Config: configs/sms/sms-distinct_i3d_1xb32-22k_thumos14-two-stream.py
    In Collection: Structured maximal sums
  - Name: sms-late-fusion_i3d_1xb32-22k_thumos14-two-stream
    Config: configs/sms/sms-late-fusion_i3d_1xb32-22k_thumos14-two-stream.py
    In Collection: Structured maximal sums
  - Name: sms-no-cls-no-sme_cnn_1xb4-400_50salads
    Config: configs/sms/sms-no-cls-no-sme_cnn_1xb4-400_50salads.py
    In Collection: Structured maximal sums
    Results:
      - Task: Temporal Action Localization
        Dataset: 50 Salads (mean of five folds)
        Metrics:
          frame_mAP: 47.8
          segment_mAP: 44.8
  - Name: sms-no-cls-no-sme_i3d_1xb32-22k_thumos14-two-stream
    Config: configs/sms/sms-no-cls-no-sme_i3d_1xb32-22k_thumos14-two-stream.py
    In Collection: Structured maximal sums
  - Name: sms-no-cls_cnn_1xb4-400_50salads
    Config: configs/sms/sms-no-cls_cnn_1xb4-400_50salads.py
    In Collection: Structured maximal sums
    Results:
      - Task: Temporal Action Localization
        Dataset: 50 Salads (mean of five folds)
        Metrics:
          frame_mAP: 49.3
          segment_mAP: 47.8
  - Name: sms-no-cls_i3d_1xb32-22k_thumos14-two-stream
    Config: configs/sms/sms-no-cls_i3d_1xb32-22k_thumos14-two-stream.py
    In Collection: Structured maximal sums
  - Name: sms-no-prior_cnn_1xb4-400_50salads
    Config: configs/sms/sms-no-prior_cnn_1xb4-400_50salads.py
    In Collection: Structured maximal sums
    Results:
      - Task: Temporal Action Localization
        Dataset: 50 Salads (mean of five folds)
        Metrics:
          frame_mAP: 49.4
          segment_mAP: 40.1
  - Name: sms-no-prior_i3d_1xb32-22k_thumos14-two-stream
    Config: configs/sms/sms-no-prior_i3d_1xb32-22k_thumos14-two-stream.py
    In Collection: Structured maximal sums
  - Name: sms-no-sme_cnn_1xb4-400_50salads
    Config: configs/sms/sms-no-sme_cnn_1xb4-400_50salads.py
    In Collection: Structured maximal sums
    Results:
      - Task: Temporal Action Localization
        Dataset: 50 Salads (mean of five folds)
        Metrics:
          frame_mAP: 47.8
          segment_mAP: 45.4
  - Name: sms-no-sme_i3d_1xb32-22k_thumos14-two-stream
    Config: configs/sms/sms-no-sme_i3d_1xb32-22k_thumos14-two-stream.py
    In Collection: Structured maximal sums
  - Name: sms-paper-loss-strict_cnn_1xb4-400_50salads
    Config: configs/sms/sms-paper-loss-strict_cnn_1xb4-400_50salads.py
    In Collection: Structured maximal sums
    Results:
      - Task: Temporal Action Localization
        Dataset: 50 Salads (mean of five folds)
        Metrics:
          frame_mAP: 48.4
          segment_mAP: 40.2
  - Name: sms-paper-loss_cnn_1xb4-400_50salads
    Config: configs/sms/sms-paper-loss_cnn_1xb4-400_50salads.py
    In Collection: Structured maximal sums
    Results:
      - Task: Temporal Action Localization
        Dataset: 50 Salads (mean of five folds)
        Metrics:
          frame_mAP: 48.4
          segment_mAP: 32.8
  - Name: sms-snippets_cnn_1xb4-400_50salads
    Config: configs/sms/sms-snippets_cnn_1xb4-400_50salads.py
    In Collection: Structured maximal sums
    Results:
      - Task: Temporal Action Localization
        Dataset: 50 Salads (mean of five folds)
        Metrics:
          frame_mAP: 49.4
          segment_mAP: 20.3
  - Name: sms-superevents_cnn_1xb4-400_50salads
    Config: configs/sms/sms-superevents_cnn_1xb4-400_50salads.py
    In Collection: Structured maximal sums
    Results:
      - Task: Temporal Action Localization
        Dataset: 50 Salads (mean of five folds)
        Metrics:
          frame_mAP: 49.4
          segment_mAP: 45.2
  - Name: sms_cnn_1xb4-400_50salads
    Config: configs/sms/sms_cnn_1xb4-400_50salads.py
    In Collection: Structured maximal sums
    Results:
      - Task: Temporal Action Localization
        Dataset: 50 Salads (mean of five folds)
        Metrics:
          frame_mAP: 49.4
          segment_mAP: 47.2
  - Name: sms_i3d_1xb32-22k_thumos14-flow
    Config: configs/sms/sms_i3d_1xb32-22k_thumos14-flow.py
    In Collection: Structured maximal sums
  - Name: sms_i3d_1xb32-22k_thumos14-rgb
    Config: configs/sms/sms_i3d_1xb32-22k_thumos14-rgb.py
    In Collection: Structured maximal sums
  - Name: sms_i3d_1xb32-22k_thumos14-two-stream
    Config: configs/sms/sms_i3d_1xb32-22k_thumos14-two-stream.py
    In Collection: Structured maximal sums
