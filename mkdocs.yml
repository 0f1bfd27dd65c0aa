site_name: lagwise
site_description: Find which assets lead which, backtest trading on it, and learn whether it is luck.
theme:
  name: readthedocs
  highlightjs: false
  navigation_depth: 2
validation:
  omitted_files: warn
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            heading_level: 3
            show_root_heading: true
            show_source: false
            show_bases: false
            members_order: source
            filters: public
            merge_init_into_class: true
            separate_signature: true
nav:
  - Tutorials:
      - Getting started: index.md
      - From minute bars to orders: minute-bars.md
      - From ticks to orders: from-ticks.md
      - Writing a plugin: plugins.md
  - Guides:
      - Your data: data.md
      - Calendars and data checks: calendars.md
      - Ticks: ticks.md
      - Who leads whom: detect.md
      - Does this lead that?: pair.md
      - Backtests: backtests.md
      - Trading a lead after costs: forecasting.md
      - Your own signal: signals.md
      - Portfolios from clusters: allocators.md
      - Judging a result: judging.md
      - Tear sheets: reports.md
      - Orders and live use: live.md
      - Running on a cluster: cluster.md
  - Methods:
      - Detectors compared: detectors.md
      - Dynamic time warping: dtw.md
      - Aligned factors: aligned-factors.md
      - Recovering planted lags: recovery.md
      - Wavelets: wavelets.md
      - Hierarchies and multifractality: hierarchy.md
  - Reference:
      - Commands: commands.md
      - Scenarios and run folders: scenarios.md
      - Python API: api.md
      - Glossary: glossary.md
      - Benchmarks: benchmarks.md
      - Architecture: architecture.md
