Import:
  - configs/super_events/metafile.yml
