Import:
  - configs/super_events/metafile.yml
  - configs/sms/metafile.yml
