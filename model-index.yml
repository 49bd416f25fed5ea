Import:
  - configs/super_events/metafile.yml
  - configs/sms/metafile.yml
  - configs/end_to_end/metafile.yml
  - configs/recommended/metafile.yml
  - configs/tgm/metafile.yml
